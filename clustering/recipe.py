"""Every number that tunes the result, for each profile. Of them, only beta is a setting.

The parts are bundles, so that kernels can take them. To try another value, give the engine
`Recipe.of(settings)._replace(...)`: nothing needs compiling again.
"""

from pathlib import Path
from typing import NamedTuple

from clustering.model.algorithm_names import STAR_COVERS
from clustering.model.settings import EngineSettings
from clustering.model.times import DAY, HOUR, milliseconds
from clustering.native.bundles import Bundle

SHIPPED_SCORER = Path(__file__).parent / "matching" / "scorer.json"
UNLIMITED = (1 << 31) - 1
FOREVER = 1 << 62

_TERMS = 32
_WEEK = 7 * DAY
_MATCH_MARGIN = 0.225
"""A match lies this share of the way from beta to 1."""


class BoilerplateParams(Bundle):
    """How boilerplate is learned."""

    max_articles: int = 50_000
    """The latest articles whose fingerprints are kept. It bounds the memory and the state."""
    min_score: int = 6
    """The score that makes a segment boilerplate. A sentence gains all of it by recurring in one
    unrelated article of the same outlet."""
    max_overlap: float = 0.125
    """Two articles are unrelated if one has at most this share of the other's sampled terms."""
    min_own_terms: int = 3
    """An article with fewer sampled terms outside the shared segments raises no score."""
    news_span: int = DAY
    """Milliseconds. What different outlets repeat within this time may be news, and counts less."""
    min_share: float = 0.1
    """An earlier article is read again if boilerplate made this share of its vector."""


class WeightParams(Bundle):
    """How a document's words become a vector."""

    for_news: bool = True
    """Otherwise a weight is the logarithm of a count, as in the ICSD paper."""
    terms: int = _TERMS
    """A vector keeps this many terms, the heaviest."""
    title_count: int = 2
    """A word of the title counts as this many of the text."""
    count_power: float = 0.6
    """The power of a count's logarithm. It is low, as similar events differ in words said once."""
    lead_boost: float = 0.6
    """The share that the first term's weight gains, as news begins with what happened."""
    lead_terms: float = 60.0
    """That gain has halved after this many distinct terms."""
    prior_documents: int = 20
    """Documents of ordinary language that are added to the window, to smooth early frequencies."""
    prior_words: int = 300
    """The words in each of those documents."""
    rarity_power: float = 0.6
    """The power of a word's rarity in the language at large."""


class MatchParams(Bundle):
    """What becomes an edge, a reprint or a near-duplicate.

    A weight here is a share of a vector's squared length, from 0 to 1.
    """

    beta: float
    """The least similarity that makes an edge. Most edges are weak, and count only together."""
    min_match: float
    """The least similarity that is evidence by itself of one story."""
    for_news: bool = True
    """If False, similarity is the exact cosine, with no scorer, decay, reprints or roundups."""
    weighted_terms: int = _TERMS
    """The terms in a vector. It must equal `WeightParams.terms`."""

    candidate_share: float = 0.25
    """The share of beta that makes a candidate. It is low, as a search sees only some terms."""
    max_postings: int = 128
    """A search reads this many of a term's latest vertices, so its cost ignores the window."""
    leading_terms: int = 12
    """The heaviest terms, which are always searched. Lighter ones are searched only if rare."""
    max_candidates: int = 24
    """The most candidates whose exact cosine is computed. It bounds the cost of an article."""
    min_cosine: float = 0.07
    """A candidate of a lower cosine is not scored, since it would hardly ever make an edge."""
    max_misses: int = 5
    """Scoring stops after this many candidates have made no edge, as the rest are less alike."""
    max_edges: int = 24
    """The most edges that a new vertex gets. It bounds the size of the graph."""
    max_degree: int = 256
    """A vertex with this many edges gets no more, which bounds the cost of updating it."""

    max_gap: int = FOREVER
    """The most milliseconds between the ends of an edge. It is the window."""
    decay_time: int = 162 * HOUR
    """In milliseconds, the deviation of the Gaussian by which similarity falls with time."""
    time_scale: float = 1.0
    """Time gaps are divided by this: the window in weeks, as a long window means slow stories."""
    refresh_after: int = 6 * HOUR
    """A reprint this many milliseconds later restarts its vertex's decay. Each costs a row."""

    log_odds_bias: float = 0.6
    """Added to the scorer's log odds, which suit stories of the training sets' mean breadth."""
    probability_power: float = 0.22
    """The power of the scorer's probability in a similarity. It is low, as the probability is
    too sure of itself on kinds of news that the scorer has not seen."""
    background_prior: int = 300
    """In articles, the say of the window in a term's usual share. It serves a young stream."""
    name_min_rarity: int = 450
    """In centibels, how rare in its language a word must be to pass for a name without capitals."""
    name_max_share: float = 0.01
    """Such a word must also be in under this share of past articles, or it is only jargon."""

    template_min_explained: float = 0.9
    """A pair is a template, with no edge, if this weight matches or is of subjects and numbers."""
    template_min_order: float = 0.8
    """A template also has more than this share of its shared terms in the same order."""
    template_max_names: float = 0.85
    """A text with this weight of names has too few other words to be judged a template."""
    template_max_guessed: float = 0.5
    """Without capitals, names are guessed from rarity. If they give this share of the cosine, they
    cannot be told from wording, as among the character pairs of Chinese, and the scorer decides."""

    conflict_min_lacking: float = 0.02
    """Two articles' names conflict only if each has this weight of names that the other lacks."""
    conflict_max_shared: float = 0.7
    """One must also share under this part of its names, since a revision changes only a few."""
    reprint_jaccard: float = 0.8
    """The Jaccard index of two articles' terms from which the later shares the earlier's vertex."""
    near_duplicate_jaccard: float = 0.5
    """The Jaccard index from which an article is left out of the terms' frequencies."""
    near_duplicate_min_terms: int = 14
    """A shorter text may match by chance, so it is a near-duplicate only if it has `max_edges`."""

    low_cosine: float = 0.15
    """Below this cosine, shared terms are taken for chance, and close embeddings count alone."""
    paraphrase_cosine: float = 0.7
    """Above this cosine, embeddings make an edge between texts that share almost no term."""

    @staticmethod
    def exact(beta: float) -> "MatchParams":
        """Every pair whose cosine is beta or more, as in the ICSD paper."""
        beta = float(beta)
        return MatchParams(beta, beta, for_news=False, candidate_share=1.0, max_postings=UNLIMITED)


class RoundupParams(Bundle):
    """Where a text is cut into parts, and when they report different stories.

    One text covers the share of another's squared weight that is in terms which both have.
    """

    common_share: float = 0.01
    """A term in this share of the articles counts half towards cohesion: it recurs by chance."""
    max_uses: int = 8
    """The most uses of a term that count towards cohesion, so that no one term decides."""
    max_cohesion: float = 0.28
    """A text is cut only where less than this share of its terms' mass is used on both sides."""
    cohesion_prior: float = 0.02
    """Added to that share, so that a short sentence with no shared word is not cut off."""
    further_cut_share: float = 0.18
    """Cuts after the first need this share of `max_cohesion`, as short parts cohere less."""
    min_part_terms: int = 3
    """The fewest terms in a part. Fewer could match no article."""

    max_candidates: int = 6
    """The most candidates or neighbours that a roundup check tries, which bounds its cost."""
    min_similarity: float = 0.28
    """A part's match has this root of the cosine times the scorer's probability."""
    unrelated_cosine: float = 0.07
    """Two matches show different stories only if their cosine is below this."""
    min_covered: float = 0.32
    """A roundup covers this much of an earlier match, since it retells that article."""
    min_margin: float = 0.05
    """The matched part covers this much more than the others do, or the whole text is one story."""
    aside_margin: float = 0.24
    """Added to `min_margin` for a part that the title leaves out, as plain articles have asides."""
    neighbours_min_covered: float = 0.12
    """A roundup covers this much of a match's neighbours, or the two share only a dateline."""

    later_min_covered: float = 0.27
    """As `min_covered`, for a match that arrives after the roundup."""
    later_aside_margin: float = 0.17
    """Added to `later_min_covered` for a part that the title leaves out."""
    min_part_share: float = 0.6
    """The share of a later match's cosine that one part must give, or it matches the whole."""
    closest_min_cosine: float = 0.05
    """That part needs this cosine with the match's best neighbour, or it is not of their story."""
    related_cosine: float = 0.25
    """A later match with this cosine to a roundup's neighbour is of a story that it already has."""
    other_parts_min_cosine: float = 0.07
    """A neighbour to which the other parts give this cosine counts as their match."""


class CrossLanguageParams(Bundle):
    """What becomes an edge between languages.

    A candidate's lead is its cosine less the baseline, as a share of 1 less the baseline. Its
    edge's weight, cubed, is the square of `gain * (lead - margin)`.
    """

    max_scanned: int = 32_768
    """The latest vertices that an article is compared with, shared evenly among the languages."""
    max_edges: int = 48
    """The most edges that a new vertex gets from embeddings. It bounds the size of the graph."""
    max_edges_per_language: int = 24
    """The most of them into one language, so that a large language does not take all."""
    mean_prior: int = 32
    """Zero vectors in each language's mean, so that its first articles do not cancel themselves."""
    mean_max_edges: int = 12
    """A vertex that arrives with this many edges is left out of the mean, or one story sets it."""
    negatives: int = 4
    """The baseline is the mean cosine of this many nearest negatives. One alone is too noisy."""
    min_baseline: float = 0.5
    """The least cosine that a negative counts as, since a small stream has no near negatives."""
    min_range: float = 0.05
    """The least divisor of a lead. Where negatives nearly coincide, a lead over them is noise."""
    margin: float = 0.06
    """The lead that is put down to chance."""
    gain: float = 1.6
    """Converts a lead to the scale of the similarities that terms give."""
    max_weight: float = 0.86
    """The heaviest such edge, so that embeddings do not outweigh the closest matches by terms."""
    term_edge_min_cosine: float = 0.45
    """Terms link two languages only if the embeddings have this cosine: words recur by chance."""


class StoryParams(Bundle):
    """How stars join into stories. An edge counts with the cube of its similarity.

    A story is reviewed with a probability of a rate times the share of its vertices that changed.
    """

    min_match: float
    """The similarity from which two articles with no other edges make a story."""
    assign_margin: float = 0.3
    """A new vertex goes to an old centre's story if their similarity is this over `min_match`."""
    merge_threshold: float = 0.044
    """The closeness, as in stories/agglomeration.py, at which two stories merge."""
    max_share: float = 0.5
    """The most that a link's share of all links counts. In a quiet stream any link is alone."""
    reach: int = 200
    """A story's volume is that of this many vertices at most, as a search reads few more of them.
    Otherwise the periods of one very large story would have too few edges between them."""
    split_factor: float = 2.0
    """A story holds together on this many times less than a merge needs, so it does not flap."""
    min_piece: int = 3
    """A smaller piece leaves a story only if it is far from all the rest, and no edited one."""
    merge_review_rate: float = 1.0
    """The rate for merges. At 1, reviews read about as many vertices as have changed."""
    split_review_rate: float = 2.0
    """The rate for splits. It is higher, as a missed merge can be found from the other story."""
    edited_review_rate: float = 1.0
    """The rate for splits of edited stories. It is lower, as the editor checks those in Python."""
    withdrawal_review_rate: float = 16.0
    """The rate for splits after a withdrawal, which is rare and may have held a story together."""


class LabelParams(Bundle):
    """How a story gets its lead article and keywords."""

    sample_size: int = 24
    """How many of its outlets' latest members a story's labels come from. It bounds their cost."""
    lead_advantage: float = 1.25
    """Another article must be this many times as typical to replace the lead, so it is stable."""
    half_life: int = DAY
    """Milliseconds in which an article's weight in the labels halves, so they follow the news."""
    development_reports: int = 3
    """How many later reports, and outlets, it takes to age the earlier ones. One should not."""
    headline_candidates: int = 8
    """How many of the most typical articles have their titles judged."""
    keyword_bonus: float = 0.12
    """The share by which a title's score rises for each of the story's keywords in it."""
    small_size: int = 4
    """A story of up to this many articles is labelled at every change, as each one matters."""
    reprint_candidates: int = 16
    """How many of the lead's copies compete with it for the headline."""
    backdating_gap: int = 6 * HOUR
    """An original dated this many milliseconds before all other outlets may be a backdated copy."""


class RoutineParams(Bundle):
    """What makes a story routine."""

    min_size: int = 3
    """The fewest articles of a routine story."""
    many_outlets: int = 5
    """A story of this many outlets is routine only if most of them run it as a series."""
    sample_size: int = 32
    """How many of the latest members are read."""
    newest: int = 6
    """How many of the sample's newest articles are compared with its older ones."""
    number_share: float = 0.6
    """The share of numbers among the heaviest terms that makes a table."""
    lower_number_share: float = 0.35
    """The share that is enough in `many_texts` texts of one outlet."""
    many_texts: int = 12
    """How many texts of one outlet make `lower_number_share` apply."""
    table_terms: int = 20
    """For `lower_number_share`, a text counts as having this many terms at least."""
    min_days: int = 3
    """The fewest days on which a series has appeared."""
    repeat_gap: int = 42 * HOUR
    """The least milliseconds between a report and its repeat. It grows to twice this with the
    story's age, since a follow-up often reuses the last report."""
    repeat_share: float = 0.68
    """A series repeats `repeat_share / days ** repeat_decay` of its words."""
    repeat_decay: float = 0.3
    """News moves on, so an older story needs to repeat less to be a series."""
    min_repeat_share: float = 0.34
    """The least share that a series repeats, however old it is."""
    background_prior: int = 300
    """How many articles of the background the window's own frequencies count as."""
    steady_burst: float = 0.3
    """Words whose mean log burst is under this are at their usual rate."""
    burst_penalty: float = 0.5
    """What each further unit of log burst adds to the share. It keeps a daily toll in the news."""
    keep_share: float = 0.6
    """A routine story keeps its mark with this share of the evidence, so the mark does not flap."""


class TopicParams(Bundle):
    """How a document's words become a topic vector."""

    count_power: float = 1.8
    """The power of a count's logarithm. It is high, as a text repeats the words of its topic."""
    rarity_power: float = 1.4
    """The power of a word's rarity in the language at large."""
    lead_boost: float = 0.3
    """The share that the first term's weight gains."""
    lead_terms: float = 20.0
    """That gain has halved after this many distinct terms."""


class StorylineParams(Bundle):
    """How stories are grouped into storylines. The score is in storylines/similarity.py."""

    # The score.
    name_exponent: float = 0.45
    """The weight of the names' cosine in its geometric mean with the other words' cosine."""
    norm_smoothing: float = 0.25
    """The share of a centroid's squared norm that is added to that of its names, and of its other
    words. Without it, a centroid with one name would match perfectly on that name."""
    min_cosine: float = 0.03
    """The least geometric mean of the two undiscounted cosines. It rejects a weak pair cheaply."""
    full_exclusivity: float = 0.85
    """A term is not discounted if the pair has this share of its weight in all storylines."""
    discount_exponent: float = 3.8
    """Below that share, a term's part falls by this power, so widespread terms link nothing."""
    prior_weight: float = 0.2
    """The weight, in articles, that is added to every term's total. Without it, all terms of a
    young stream would look exclusive."""
    prior_exponent: float = 1.0
    """The prior grows with this power of the stories' sizes, or large stories would swamp it."""
    template_margin: float = 0.35
    """A pair scores 0 if its words' cosine exceeds its names' by this much, as in a template."""
    template_exempt_stories: int = 8
    """The fewest stories of a storyline that can be exempt from that rule, as an epidemic's is."""
    template_exempt_share: float = 0.1
    """To be exempt, the pair's words must keep this share of their product after the discount."""

    # The moves.
    join_threshold: float = 0.013
    """The score at which a story joins a storyline."""
    merge_factor: float = 1.4
    """Two storylines of several stories need this many times the join threshold, since a wrong
    merge misplaces many stories."""
    merge_name_cosine: float = 0.4
    """The least cosine of their names, so that shared words alone merge nothing."""

    # Bounds on the work.
    max_postings: int = 32
    """A posting list of more storylines is skipped, since its term is too common to tell."""
    small_stories: int = 2
    """Storylines of at most this many stories have their own posting lists, so that their great
    number never makes a large storyline's list too long."""
    max_candidates: int = 6
    """The most storylines that a query is scored against."""
    review_interval: int = 4
    """A storyline is checked for merges when this many stories have joined. A small one
    is checked sooner, when more than its size divided by this have."""
    review_divisor: int = 64
    """A review reads every story, so a large storyline waits for its size divided by this."""
    max_merges: int = 8
    """The most merges in one review."""
    refresh_divisor: int = 8
    """Within a batch, a centroid is recomputed once one in this many of its stories has changed."""
    rename_interval: int = 32
    """A storyline is named again when its size has changed by half, or by this many stories."""

    # The centroid.
    days_per_doubling: float = 20.0
    """The latest stories represent a storyline. One of twice the size counts as this many days
    later, so that a main event outlasts its small sequels."""
    max_story_weight: int = 1000
    """A story weighs as many as its articles, up to this, so that none drowns the others."""
    must_link_days: int = 180
    """A story that a `together` edit names counts as this many days later."""
    must_link_weight: int = 2
    """Such stories together weigh this many times the representatives' plain total, so that a
    small part of the storyline still attracts its own sequels."""

    # The end.
    wait_per_story: int = 30 * DAY
    """Milliseconds past the window that a dormant storyline stays open, for each of its stories."""
    max_wait: int = 365 * DAY
    """The longest such wait, in milliseconds."""
    max_gap: int = FOREVER
    """Milliseconds. With the wait, the longest pause in a storyline's dates. It is the window."""
    max_dormant: int = 4096
    """The most dormant storylines, which bounds memory. Those nearest their end close early."""
    max_dormant_share: float = 0.25
    """A large stream may instead have this many dormant storylines for each live article."""


class Recipe(NamedTuple):
    weighting: WeightParams
    matching: MatchParams
    roundups: RoundupParams
    stories: StoryParams
    labels: LabelParams
    boilerplate: BoilerplateParams = BoilerplateParams()
    routine: RoutineParams = RoutineParams()
    topics: TopicParams = TopicParams()
    storylines: StorylineParams = StorylineParams()
    cross_language: CrossLanguageParams | None = None
    scorer: Path = SHIPPED_SCORER
    """The file of the pair scorer's weights."""

    @staticmethod
    def of(settings: EngineSettings) -> "Recipe":
        beta = float(settings.beta)
        min_match = beta + _MATCH_MARGIN * (1 - beta)
        weighting, matching = WeightParams(), MatchParams(beta, min_match)
        stories, storylines, cross_language = StoryParams(min_match), StorylineParams(), None
        if settings.algorithm not in STAR_COVERS:  # The others take any edge for a match.
            matching = matching._replace(beta=min_match)
        if settings.window:
            window = milliseconds(settings.window)
            matching = matching._replace(max_gap=window, time_scale=max(window / _WEEK, 1.0))
            storylines = storylines._replace(max_gap=window)
        if settings.profile == "multilingual":
            cross_language = CrossLanguageParams()
        elif settings.profile == "paper":
            weighting = WeightParams(for_news=False, terms=UNLIMITED, title_count=1)
            matching = MatchParams.exact(beta)
        recipe = Recipe(weighting, matching, RoundupParams(), stories, LabelParams())
        return recipe._replace(storylines=storylines, cross_language=cross_language)
