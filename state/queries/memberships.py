"""A document's stories, and the stored evidence for each."""

import struct
from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Annotated, Any, Literal

from msgspec import Struct

from clustering.model.edits import Edit, EditState
from clustering.model.rows import WEIGHT_SCALE, ArticleRow, ClusterRow, VertexRow, split_names
from state.indexes import entry_id, member_entry
from state.queries.answers import Match, Story, about, describe, member
from state.queries.edits import edits_of
from state.queries.reader import Reader
from state.search.folding import fold_all

NEARBY = 2000
"""How many of the story's articles on either side in time are searched for edges."""
_NEARBY_IF_EXPIRED = 150
"""An expired article has no edges, so these are only searched for its words."""

_MOST_COMPARED = 300
_LINKS = 5
_ALIKE = 3
_WORDS = 8

Reason = Literal[
    "edited", "alone", "reprint", "linked", "copied", "outlasting", "indirect", "expired"
]


class Link(Match):
    """An edge of the graph, to another article of the story."""

    similarity: Annotated[float, about("The edge's weight, from 0 to 1.")]


class Membership(Struct):
    """Why a document is in a story."""

    story: Annotated[Story, about("The story.")]
    primary: Annotated[bool, about("True in exactly one of the document's stories.")]
    reason: Annotated[
        Reason,
        about(
            "`edited`: an editor put it here. "
            "`alone`: it is the only article. `reprint`: it copies another. `linked`: see `links`. "
            "`copied`: it has no links, and others copy it. `outlasting`: the others have left the "
            "window. `indirect`: no edge joins it to the articles nearest in time. `expired`: it "
            "has left the window, and its edges are gone."
        ),
    ]
    links: Annotated[list[Link], about("Its strongest edges into the story.")]
    alike: Annotated[
        list[Match], about("Its original, or else its links, or else those with most of its words.")
    ]
    shared_words: Annotated[list[str], about("Those of its `words` that one of `alike` has too.")]
    edit: Annotated[EditState | None, about("With `edited`: the edit.")]
    complete: Annotated[bool, about("If false, links to articles over 2,000 away may be missing.")]


class Explanation(Struct):
    """A document and its stories."""

    id: Annotated[str, about("The document's id.")]
    title: Annotated[str, about("Its title as plain text, or else its first words.")]
    url: Annotated[str | None, about("Its URL, as given.")]
    source: Annotated[str | None, about("Its publisher, as given.")]
    published_at: Annotated[datetime | None, about("When it was published, or else received.")]
    undated: Annotated[bool, about("True if it gave no `published_at`.")]
    lang: Annotated[str | None, about("Its language, given or detected, as a bare code.")]
    extra: Annotated[dict[str, Any] | None, about("Your own fields.")]
    reprint_of: Annotated[str | None, about("The document that it copies.")]
    live: Annotated[bool, about("Whether it is still inside the window.")]
    centre: Annotated[bool, about("Whether it is the centre of a star.")]
    words: Annotated[list[str], about("Its heaviest terms, heaviest first.")]
    names: Annotated[list[str], about("Its chief names, heaviest first.")]
    stories: Annotated[list[Membership], about("The primary one first.")]


def explain(reader: Reader, id: str) -> Explanation:
    """Raises NotFound for an id that was never seen, was retracted or has been forgotten."""
    found = reader.articles([id])
    if not found:
        raise reader.absence(
            "There is no such document, or it was retracted or has been forgotten."
        )
    [article] = found
    vertex = next(iter(reader.vertices([] if article.vertex is None else [article.vertex])), None)
    words = article.words.split()
    if vertex and not words and article.reprint_of is None:  # Format 1 kept them only there.
        words = vertex.words.split()
    # Expired members stay behind in a merge, so two of its clusters may now be one.
    stories = reader.clusters([*dict.fromkeys(reader.survivors(article.clusters).values())])
    shown = member(article, ())
    return Explanation(
        **{name: getattr(shown, name) for name in shown.__struct_fields__ if name != "primary"},
        live=article.vertex is not None,
        centre=article.centre,
        words=words,
        names=split_names(article.names),
        stories=[_membership(reader, article, vertex, words, story) for story in stories],
    )


def _membership(
    reader: Reader,
    article: ArticleRow,
    vertex: VertexRow | None,
    words: list[str],
    story: ClusterRow,
) -> Membership:
    family, here = reader.family(story.id), member_entry("", article)
    reach = NEARBY if vertex else _NEARBY_IF_EXPIRED
    sides = [reader.members(family, reach, here, backwards) for backwards in (True, False)]
    # An edge is stored with its later end, so those to earlier articles can be followed anywhere.
    earlier = (
        reader.by_arrival([serial for serial, _ in stored_edges(vertex)][:NEARBY]) if vertex else []
    )
    ids = [*map(entry_id, sides[0] + sides[1]), *(id for _, id in earlier), article.reprint_of]
    others = [
        other
        for other in reader.articles([id for id in dict.fromkeys(ids) if id and id != article.id])
        if not set(other.clusters).isdisjoint(family)
    ]
    links = _links(reader, vertex, others) if vertex else []
    is_whole = max(map(len, sides)) < reach
    reason = _reason(article, others, bool(links), is_whole)
    if reason == "alone" and (story.size > 1 or story.id not in article.clusters):
        reason = "outlasting" if vertex else "expired"  # The others are forgotten.
    edit = next((one for one in edits_of(reader, story) if _has_placed(one, article.id)), None)

    by_id = {other.id: other for other in others}
    if article.reprint_of in by_id:
        alike = [by_id[article.reprint_of]]
    else:
        alike = [by_id[link.id] for link in links] or _most_alike(words, article, others)
    shared = set().union(*_shared(words, alike))
    return Membership(
        describe(Story, story),
        article.clusters[0] in family,
        "edited" if edit else reason,
        links,
        [Match(other.id, other.title) for other in alike],
        [word for word in words if word in shared][:_WORDS],
        edit,
        is_whole or not vertex,
    )


def _has_placed(edit: EditState, article: str) -> bool:
    movers = Edit(edit.id, edit.action, tuple(edit.documents)).movers
    return (edit.status, edit.level) == ("standing", "story") and article in movers


def _reason(
    article: ArticleRow, others: list[ArticleRow], is_linked: bool, is_whole: bool
) -> Reason:
    """`is_whole` says that `others` are all the rest of the story."""
    if article.reprint_of is not None:
        return "reprint"
    if not others:
        return "alone"
    if article.vertex is None:
        return "expired"
    if is_linked:
        return "linked"
    if any(other.vertex == article.vertex for other in others):
        return "copied"
    return "outlasting" if is_whole and all(one.vertex is None for one in others) else "indirect"


def _links(reader: Reader, vertex: VertexRow, others: list[ArticleRow]) -> list[Link]:
    # Reprints share a vertex; the original comes last, and so represents it.
    ranked = sorted(others, key=lambda other: other.reprint_of is None)
    by_vertex = {other.vertex: other for other in ranked if other.vertex is not None}
    weights = {serial: weight for serial, weight in stored_edges(vertex) if serial in by_vertex}
    for later in reader.vertices([serial for serial in by_vertex if serial > vertex.serial]):
        may_link = struct.pack("<i", later.serial - vertex.serial) in later.edges
        if may_link and (weight := dict(stored_edges(later)).get(vertex.serial)):
            weights[later.serial] = weight
    return [
        Link(
            by_vertex[serial].id, by_vertex[serial].title, round(weights[serial] / WEIGHT_SCALE, 3)
        )
        for serial in sorted(weights, key=weights.__getitem__, reverse=True)[:_LINKS]
    ]


def _most_alike(
    words: list[str], article: ArticleRow, others: list[ArticleRow]
) -> list[ArticleRow]:
    others = sorted(others, key=lambda one: abs(one.arrival - article.arrival))[:_MOST_COMPARED]
    counts = [len(some) for some in _shared(words, others)]
    best = sorted(range(len(others)), key=lambda place: -counts[place])[:_ALIKE]
    return [others[place] for place in best if counts[place]]


def _shared(words: list[str], others: Sequence[ArticleRow]) -> list[set[str]]:
    """For each of the others, which of the words it has too."""
    folded = dict(zip(words, fold_all(words), strict=True))
    texts = fold_all(f"{other.title} {other.names} {other.words}" for other in others)
    return [{word for word in words if folded[word] in text} for text in texts]


def stored_edges(vertex: VertexRow) -> Iterator[tuple[int, int]]:
    for distance, weight in struct.iter_unpack("<ii", vertex.edges):
        yield vertex.serial - distance, weight
