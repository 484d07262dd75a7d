"""The stories that a story is likeliest to belong with, for an editor to judge."""

from collections import Counter

from clustering.model.rows import WEIGHT_SCALE, ClusterRow
from state.indexes import entry_id
from state.queries.answers import Candidate, Candidates, Story, describe
from state.queries.coverage import Coverages, shared_articles
from state.queries.memberships import stored_edges
from state.queries.reader import Reader
from state.queries.search import MatchChunk
from state.search.criteria import Criteria

_MEMBERS = 40
_TERMS = 6
_PER_TERM = 30
_SHOWN = 5


def merge_candidates(reader: Reader, story: ClusterRow) -> Candidates:
    """Open stories, by the edges from its latest members, and the articles and words shared.

    An edge is stored with its later end, so only words lead to a story that came afterwards.
    """
    weights, terms = _edge_weights(reader, story), _terms(story)
    overlaps = shared_articles(reader, story, Coverages(reader).afresh(story))
    found = {id for counts in (weights, overlaps) for id, _ in counts.most_common(_PER_TERM)}
    for term in [*story.names[:2], *story.keywords][:_TERMS]:
        found.update(MatchChunk(reader, Criteria(name=term)).ids[:_PER_TERM])
    scored = []
    for other in reader.clusters(sorted(found - {story.id})):
        theirs = _terms(other)
        shared = [term for folded, term in terms.items() if folded in theirs]
        score = len(shared) / max(min(len(terms), len(theirs)), 1)
        smaller = max(min(story.size, other.size, _MEMBERS), 1)
        score += min(weights[other.id] / smaller, 1) + overlaps[other.id] / (overlaps[other.id] + 1)
        if other.status == "open" and other.version and score:
            scored.append((score, other.size, Candidate(describe(Story, other), shared)))
    scored.sort(key=lambda one: one[:2], reverse=True)
    return Candidates(story.id, [candidate for _, _, candidate in scored[:_SHOWN]])


def _terms(story: ClusterRow) -> dict[str, str]:
    return {term.casefold(): term for term in (*story.keywords, *story.names)}


def _edge_weights(reader: Reader, story: ClusterRow) -> Counter[str]:
    latest = reader.articles([*map(entry_id, reader.members([story.id], _MEMBERS, "", True))])
    vertices = reader.vertices(sorted({one.vertex for one in latest if one.vertex is not None}))
    edges = [edge for vertex in vertices if not vertex.roundup for edge in stored_edges(vertex)]
    weights: Counter[str] = Counter()
    neighbours = reader.by_arrival([serial for serial, _ in edges])
    for (clusters, _), (_, weight) in zip(neighbours, edges, strict=True):
        weights.update(dict.fromkeys(clusters[:1], (weight / WEIGHT_SCALE) ** 3))
    return weights
