"""A document's stories, and the stored evidence for each."""

import struct
from collections.abc import Iterator

from clustering.model.rows import WEIGHT_SCALE, ArticleRow, ClusterRow, VertexRow
from state.lookups import entry_id, member_entry
from state.queries.answers import Explanation, Link, Membership, Reason, Story, describe, moment
from state.queries.reader import NotFound, Reader

NEARBY = 150
"""How many of the story's articles on either side in time are searched for edges."""

_LINKS = 5
_WORDS = 8


def explain(reader: Reader, id: str) -> Explanation:
    """Raises NotFound for an id that was never seen, was retracted or has been forgotten."""
    found = reader.articles([id])
    if not found:
        raise NotFound("There is no such document, or it was retracted or has been forgotten.")
    [article] = found
    vertex = next(iter(reader.vertices([] if article.vertex is None else [article.vertex])), None)
    stories: dict[str, Membership] = {}
    for cluster_id in article.clusters:
        # Expired members stay behind in a merge, so two of its clusters may now be one.
        if (cluster := reader.survivor(cluster_id)) and cluster.id not in stories:
            primary = cluster_id == article.clusters[0]
            stories[cluster.id] = _membership(reader, article, vertex, cluster, primary)
    return Explanation(
        id=article.id,
        title=article.title,
        url=article.url,
        source=article.source,
        published_at=moment(article.published_at),
        reprint_of=article.reprint_of,
        live=article.vertex is not None,
        centre=article.centre,
        words=vertex.words.split() if vertex else [],
        stories=list(stories.values()),
    )


def _membership(
    reader: Reader,
    article: ArticleRow,
    vertex: VertexRow | None,
    cluster: ClusterRow,
    primary: bool,
) -> Membership:
    links, words = _evidence(reader, article, vertex, cluster) if vertex else ([], [])
    reason: Reason
    if article.reprint_of is not None:
        reason = "reprint"
    elif cluster.size == 1 and cluster.id in article.clusters:
        reason = "alone"
    elif vertex is None:
        reason = "expired"
    else:
        reason = "linked" if links else "indirect"
    return Membership(describe(Story, cluster), primary, reason, links, words)


def _evidence(
    reader: Reader, article: ArticleRow, vertex: VertexRow, cluster: ClusterRow
) -> tuple[list[Link], list[str]]:
    here = member_entry(cluster.id, article)
    ids = [
        entry_id(entry)
        for backwards in (True, False)
        for entry in reader.members(cluster.id, NEARBY, here, backwards)
    ]
    # Reprints share a vertex; the original comes last, and so speaks for it.
    nearby = sorted(reader.articles(ids), key=lambda other: other.reprint_of is None)
    speakers = {other.vertex: other for other in nearby if other.vertex is not None}
    speakers.pop(vertex.serial, None)
    others = {other.serial: other for other in reader.vertices(list(speakers))}

    # An edge is stored once, with its later end.
    weights = {serial: weight for serial, weight in _edges(vertex) if serial in others}
    for other in others.values():
        if other.serial > vertex.serial and (weight := dict(_edges(other)).get(vertex.serial)):
            weights[other.serial] = weight
    strongest = sorted(weights, key=weights.__getitem__, reverse=True)[:_LINKS]

    theirs = " ".join([*cluster.keywords, *(others[serial].words for serial in strongest)])
    known = set(theirs.casefold().split()) if cluster.size > 1 else set()
    links = [
        Link(speakers[serial].id, speakers[serial].title, round(weights[serial] / WEIGHT_SCALE, 3))
        for serial in strongest
    ]
    return links, [word for word in vertex.words.split() if word.casefold() in known][:_WORDS]


def _edges(vertex: VertexRow) -> Iterator[tuple[int, int]]:
    for distance, weight in struct.iter_unpack("<ii", vertex.edges):
        yield vertex.serial - distance, weight
