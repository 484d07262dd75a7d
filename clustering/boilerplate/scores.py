"""Scores how likely a segment is to be boilerplate.

A segment's score rises when it recurs in an article that has nothing else in common with the latest
articles that held it. It does not rise if a title uses the segment's terms, as titles do with a
syndicated text. Nor does it rise in a flash: a short text that reads as news, is new to the stream,
and is all that several outlets' articles say. Each occurrence inherits the last one's score, so
fingerprints are the only state.
"""

from clustering.boilerplate.fingerprints import (
    FIRST_ENTRY,
    IS_OPENING,
    MAX_SAMPLED,
    MAX_SEGMENTS,
    OUTLET,
    SCORE_MASK,
    TIME,
    TITLE_TERMS,
    ZERO_SCORE,
    Ring,
    entry_at,
    previous,
)
from clustering.boilerplate.segments import (
    DASHED,
    FRAGMENT,
    IS_BOILERPLATE,
    KEY,
    KIND,
    OPENING,
    PREFIX,
    REMARK,
    SENTENCE,
    SOURCE,
    START,
    STOP,
    TITLE,
    sampled_at,
    short_hash,
)
from clustering.native.bundles import Bundle
from clustering.native.kernel import Bytes, Ints, Longs, inline, kernel, wide
from clustering.recipe import BoilerplateParams
from clustering.text.lexicon import IGNORED, STEM

_UNKNOWN, _UNRELATED, _RELATED = 0, 1, 2
"""Flags for how an earlier article relates to the new one."""
_IN_TEXT = 1 << MAX_SEGMENTS
_IN_TITLE = _IN_TEXT << 1
"""A term's bits are these two, and one for each segment that holds the term."""
COMPARED = 3
"""A new article is compared with the articles of this many occurrences of each segment."""
MAX_FLASH_COPIES = 64
"""A text with this many earlier copies is scored as any other. It bounds an article's cost."""
_MAX_WORDS = 300
"""Only this many first words of a segment or a text are compared. It bounds an article's cost."""


class NewArticles(Bundle):
    words: Ints
    bounds: Longs
    """As in `Tokenised`."""
    attributes: Ints
    parts: Longs
    """The segments of the titles that have several parts, in order."""
    headers: Longs
    """The first columns of each article's fingerprint, before TITLE_TERMS."""
    flashes: Bytes
    """Whether each article's text reads as a flash."""


@inline
def score_of(entry: int) -> int:
    return (entry & SCORE_MASK) - ZERO_SCORE


@kernel
def set_term_bits(
    new: NewArticles, document: int, own: Longs, term_bits: Ints, is_setting: bool
) -> None:
    """Give each of the document's terms a bit for each segment that holds it, or clear them."""
    start, middle, stop = new.bounds[2 * document : 2 * document + 3]
    for i in range(len(own) + 2):
        if i < len(own):
            bit, words = 1 << i, new.words[own[i, START] : own[i, STOP]]
        elif i == len(own):
            bit, words = _IN_TEXT, new.words[start:middle]
        else:
            bit, words = _IN_TITLE, new.words[middle:stop]
        for word in words[:_MAX_WORDS]:
            term = short_hash(new.attributes, word)
            term_bits[term] = (term_bits[term] | bit) * is_setting


@kernel
def is_flash_copy(
    ring: Ring,
    own: Longs,
    earlier: Longs,
    oldest: int,
    fingerprint: Longs,
    params: BoilerplateParams,
) -> bool:
    """Whether the whole text is another outlet's too, and is new to the stream.

    A text is new while all its copies are recent, and at most one is from this outlet. Articles
    with no outlet count as being from different ones.
    """
    text = repeats = 0
    for i in range(len(own)):
        text |= (own[i, KIND] < TITLE and not own[i, IS_BOILERPLATE]) << i
    is_carried, position = False, earlier[0, 0] * (text & 1)
    for _ in range(MAX_FLASH_COPIES):
        if not position:
            return is_carried
        number = position // MAX_SEGMENTS
        other = ring.fingerprints[number % len(ring.fingerprints)]
        if fingerprint[OUTLET] and fingerprint[OUTLET] == other[OUTLET]:
            repeats += 1
        elif not is_carried:
            is_carried = _shared(earlier[: len(own)], number) & text == text
        if repeats > 1 or not _is_recent(fingerprint, other, params):
            break
        position = previous(ring, own[0, KEY], position, oldest)
    return False


@kernel
def unrelated_title(new: NewArticles, own: Longs, earlier: Longs, term_bits: Ints) -> int:
    """The title's row in `own`, if it is new and the text has few of its terms. Otherwise -1."""
    for i in range(len(own)):
        if own[i, KIND] == TITLE and not earlier[i, 0]:
            return -1 if _text_mentions(new, own[i], term_bits, wide(0)) else i
    return -1


@kernel
def update_scores(
    ring: Ring,
    new: NewArticles,
    own: Longs,
    earlier: Longs,
    term_bits: Ints,
    fingerprint: Longs,
    is_flash: bool,
    params: BoilerplateParams,
) -> None:
    """Raise or lower the score in each of the fingerprint's entries."""
    proven = in_text = proven_sentences = 0
    for i in range(len(own)):
        proven |= own[i, IS_BOILERPLATE] << i
        in_text |= (own[i, KIND] < TITLE) << i
        proven_sentences |= (own[i, IS_BOILERPLATE] and own[i, KIND] == SENTENCE) << i
    for i in range(len(own)):
        kind, change = own[i, KIND], 0
        score = score_of(fingerprint[FIRST_ENTRY + i])
        if not earlier[i, 0] or kind == SOURCE:
            continue
        if TITLE <= kind <= DASHED and _text_mentions(new, own[i], term_bits, proven_sentences):
            change = -2 * params.min_score
        elif own[i, IS_BOILERPLATE]:
            change = 1
        elif is_flash and kind < TITLE:
            change = -wide(score > 0)
        else:
            change = _score_change(
                ring, earlier[: len(own)], i, kind, term_bits, fingerprint, proven, in_text, params
            )
        bounded = max(-params.min_score, min(score + change, 3 * params.min_score))
        fingerprint[FIRST_ENTRY + i] += bounded - score


@kernel
def _score_change(
    ring: Ring,
    earlier: Longs,
    segment: int,
    kind: int,
    term_bits: Ints,
    fingerprint: Longs,
    proven: int,
    in_text: int,
    params: BoilerplateParams,
) -> int:
    """What a segment's latest occurrences add to its score. `proven` and `in_text` are bits."""
    relations, increment = _UNKNOWN, 0
    for position in earlier[segment]:
        if position:
            other = ring.fingerprints[position // MAX_SEGMENTS % len(ring.fingerprints)]
            shared = _shared(earlier, position // MAX_SEGMENTS)
            shared_text = shared & in_text & ~proven
            relation = _relation(
                fingerprint, other, term_bits, shared | proven, shared_text, params
            )
            relations |= relation
            if relation == _UNRELATED:
                as_kind = OPENING if entry_at(ring, position) & IS_OPENING else kind
                increment = max(increment, _increment(as_kind, fingerprint, other, params))
    if relations & _RELATED:
        return -wide(score_of(fingerprint[FIRST_ENTRY + segment]) > 0)
    return increment


@kernel
def _shared(earlier: Longs, number: int) -> int:
    """A bit for each segment that has one of its latest occurrences in this article."""
    bits = 0
    for i in range(len(earlier)):
        for nth in range(COMPARED):
            bits |= (0 <= earlier[i, nth] - number * MAX_SEGMENTS < MAX_SEGMENTS) << i
    return bits


@kernel
def _text_mentions(new: NewArticles, segment: Longs, term_bits: Ints, boilerplate: int) -> bool:
    """Whether the text, boilerplate aside, has most terms of this segment of the title."""
    terms = mentioned = 0
    for word in new.words[segment[START] : segment[STOP]]:
        if new.attributes[word, STEM] != IGNORED:
            bits = term_bits[short_hash(new.attributes, word)]
            terms += 1
            mentioned += bits & _IN_TEXT != 0 and bits & boilerplate == 0
    if segment[KIND] == DASHED:  # Only a short name is a speaker's: a text may name its outlet too.
        return 0 < mentioned == terms <= 2
    return 3 * mentioned > (1 if segment[KIND] == TITLE else 2) * terms


@kernel
def _relation(
    fingerprint: Longs,
    other: Longs,
    term_bits: Ints,
    shared: int,
    shared_text: int,
    params: BoilerplateParams,
) -> int:
    """How an earlier article relates to the new one, apart from the segments that they share."""
    used, rest, _ = _count_terms(fingerprint, term_bits, shared_text, shared)
    their_used, their_rest, common = _count_terms(other, term_bits, shared_text, shared)
    relation = _RELATED if common > params.max_overlap * their_rest else _UNRELATED
    if _may_be_news(fingerprint, other, params):  # Then one word of a title relates them.
        in_their_title = (
            _count_terms(other, term_bits, wide(-1), shared)[0] if other[TITLE_TERMS] else common
        )
        relation &= _RELATED if used + in_their_title else relation
    if min(rest, their_rest) < params.min_own_terms:
        relation &= _RELATED
    for terms, of in ((used, fingerprint[TITLE_TERMS]), (their_used, other[TITLE_TERMS])):
        if terms and 4 * terms >= of:  # A title that uses the shared text shows it to be news.
            relation &= ~_UNRELATED
    return relation


@kernel
def _count_terms(
    fingerprint: Longs, term_bits: Ints, text: int, shared: int
) -> tuple[int, int, int]:
    """Three counts of a fingerprint's sampled terms, by where the new article has them.

    They are the title's terms that are in the `text` segments, the terms that are in no `shared`
    segment, and those of the latter that the new article has elsewhere.
    """
    used = rest = common = 0
    for i in range(MAX_SAMPLED):
        term = sampled_at(fingerprint, i)
        if term:
            used += i < fingerprint[TITLE_TERMS] and term_bits[term] & text != 0
            rest += term_bits[term] & shared == 0
            common += term_bits[term] & shared == 0 and term_bits[term] != 0
    return used, rest, common


@inline
def _increment(kind: int, fingerprint: Longs, other: Longs, params: BoilerplateParams) -> int:
    """What one occurrence in an unrelated article adds to a score."""
    is_doubtful = kind in (FRAGMENT, OPENING, TITLE)
    increment = params.min_score // (3 if REMARK <= kind <= PREFIX else 2 if is_doubtful else 1)
    return increment // 3 if _may_be_news(fingerprint, other, params) else increment


@inline
def _may_be_news(fingerprint: Longs, other: Longs, params: BoilerplateParams) -> bool:
    """Whether two articles are from different outlets, and close in time."""
    return bool(_is_recent(fingerprint, other, params) and fingerprint[OUTLET] != other[OUTLET])


@inline
def _is_recent(fingerprint: Longs, other: Longs, params: BoilerplateParams) -> bool:
    is_undated = not (fingerprint[TIME] and other[TIME])
    return bool(is_undated or abs(fingerprint[TIME] - other[TIME]) <= params.news_span)
