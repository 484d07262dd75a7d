"""The engine's state as small rows. An engine that is loaded from them goes on identically.

Times are milliseconds since the epoch. Byte fields are little-endian arrays.
"""

from collections.abc import Iterable, Iterator
from typing import Any, Literal, NamedTuple

from msgspec import Struct, field, structs

from clustering.model.edits import ERASED, Edit, EditState, Fate
from clustering.model.times import to_datetime


class ArticleRow(Struct, array_like=True, gc=False):
    """A document that is live, or has expired and is still remembered."""

    id: str
    clusters: tuple[str, ...]
    """The clusters that hold it, the primary one first."""
    published_at: int | None
    title: str
    url: str | None
    source: str | None
    reprint_of: str | None
    digest: int
    """A hash of the document's fields, to tell a resend from a revision."""
    arrival: int
    time: int | None
    """The time from which it expires. None for an undated one, until the stream has a watermark."""
    vertex: int | None
    """The serial of its vertex, which reprints share with their original; None once expired."""
    expired_at: int | None = None
    centre: bool = False
    """Whether its vertex is the centre of a star. Only a vertex's original has this set."""
    headline: str | None = None
    """Its title without the outlet's name, if that is in it."""
    own_vertex: bytes = b""
    """A live reprint's own `VertexRow`, which replaces the shared one if the original leaves."""
    lang: str | None = None
    undated: bool = False
    """It gave no date, so `published_at` is when it was received, or None."""
    extra: bytes = b""
    """The user's own fields, as a JSON object."""
    words: str = ""
    """Its heaviest words. They and `names` are copied from its vertex, to outlast that for search.
    """
    names: str = ""
    revised_from: tuple[str, ...] = ()
    """The ended clusters that it left when it was last revised."""
    mentions: str = ""
    """All in its text that may be a name, separated by `|`. Only search reads it."""


class VertexRow(Struct, array_like=True, gc=False):
    """A live document's vector and its edges to earlier vertices, which never change."""

    serial: int
    edges: bytes
    """int32 pairs: this serial less a neighbour's, which may have left since, and the edge's
    weight.
    """
    words: str
    """Its heaviest terms unstemmed and in lower case, heaviest first, separated by spaces."""
    terms: bytes
    """int32 pairs: a term's hash and its weight, the heaviest first."""
    time: int | None
    """The time from which its similarity to others decays."""
    embedding: bytes
    """int8; empty under a profile without embeddings."""
    roundup: bool = False
    """It tells unrelated stories, and is in those of its neighbours."""
    near_duplicate: bool = False
    """It repeats most of an earlier vertex's words, so it adds to no term's frequency."""
    term_flags: bytes = b""
    """uint16 for each weighted term, as in matching/term_flags.py; bit 0 marks a name."""
    names: str = ""
    """Its chief names as the text spells them, the heaviest first, separated by `|`."""
    topic_vector: bytes = b""
    """int32 for each term of its topic vector, as in text/topic_vectors.py."""
    lang: str = ""
    """Under `multilingual`, the language of its embedding."""
    outlet: int = 0
    """A small hash of the outlet that first published it."""


class ClusterRow(Struct, array_like=True, gc=False):
    """A cluster that is open, or has ended and is still remembered."""

    id: str
    status: Literal["open", "merged", "closed"] = "open"
    version: int = 0
    """Of its latest event; 0 while it is held back for being too small."""
    size: int = 0
    sources: int = 0
    first_published_at: int | None = None
    last_published_at: int | None = None
    headline: str = ""
    keywords: list[str] = field(default_factory=list)
    lead: str | None = None
    into: str | None = None
    split_from: str | None = None
    ended_at: int | None = None
    described_size: int = 0
    """Its size when the headline and keywords were chosen."""
    last_time: int | None = None
    """The latest date of its members, but never later than the watermark was when each came."""
    quoted: tuple[str, ...] | None = None
    """The articles besides the lead that its keywords and names come from; format 1 did not say."""
    names: list[str] = field(default_factory=list)
    languages: dict[str, int] = field(default_factory=dict)
    surge: float = 0.0
    """The value from which its events' `breaking` follows, as in breaking.py."""
    routine: bool = False
    edited: bool = False
    """Whether an edit that is in force concerns it."""
    retitled: bool = False
    """Whether its headline is an edit's."""
    edits: tuple[str, ...] | None = None
    """The latest edits that concern it, overridden ones too, for queries to find them by."""
    centroid: bytes = b""
    """The mean of its members' topic vectors. Every term is one of its lead or of `quoted`."""
    storyline: str | None = None
    """None until it is published. A storyline that has closed has no row."""
    repercussions: int = 0
    """Unused. Rows of format 2 have a value here."""
    restored_as: str | None = None
    """The story that took its place when the edit that had ended it was undone."""

    @property
    def following(self) -> str | None:
        """The story that a link to this one should lead to."""
        return self.restored_as or self.into

    @property
    def is_in_storyline(self) -> bool:
        """Whether it is a member of the storyline that it names."""
        return bool(self.storyline and self.size and not self.into)


class StorylineRow(Struct, array_like=True, gc=False):
    """A storyline that is open, or has lately merged. Its stories' rows name it."""

    id: str
    version: int = 0
    size: int = 0
    """The stories that subscribers hold in it, forgotten ones too."""
    articles: int = 0
    first_published_at: int | None = None
    last_published_at: int | None = None
    last_time: int | None = None
    name: str = ""
    names: str = ""
    """Separated by `|`."""
    keywords: str = ""
    """Separated by spaces."""
    cited: tuple[str, ...] = ()
    """The stories that its name, names and keywords come from, if it has several stories."""
    named_size: int = 0
    """Its size when it was last named."""
    unreviewed: int = 0
    """The stories that have joined since it was last compared with others."""
    past: tuple[tuple[int | None, int], ...] = ()
    """Its forgotten stories, in a bounded number of periods: each one's start, and its articles."""
    into: str | None = None
    split_from: str | None = None
    edited: bool = False
    """This field and the next two mean what they do in `ClusterRow`."""
    retitled: bool = False
    edits: tuple[str, ...] | None = None
    own_name: str | None = None
    """While an edit names it, the name that it would have otherwise."""


class Origin(NamedTuple):
    """A story before an edit. Here and below, an article is known by its `arrival`."""

    id: str
    members: bytes
    """uint32, if the edit merges it."""
    lead: int
    storyline: str | None
    edits: tuple[str, ...]
    """Those that gave it a headline or a name, or took articles out of it."""


class Separation(NamedTuple):
    """A reprint, an original or a roundup that an edit gave a vertex of its own."""

    arrival: int
    vertex: int
    """The serial of its former vertex."""
    originals: tuple[tuple[int, int], ...]
    """It and its copies, each with the article that it copied, or 0."""
    edges: tuple[tuple[int, int], ...] | None
    """A roundup's, as serials and weights."""


class Before(NamedTuple):
    """What an edit changed, for its undoing."""

    arrivals: int
    """The latest arrival at the time."""
    origins: tuple[Origin, ...]
    roundups: tuple[tuple[int, tuple[str, ...]], ...]
    """Each with its stories."""
    separations: tuple[Separation, ...] = ()
    rests: tuple[tuple[str, str], ...] = ()
    """Each story that lost articles, with the story of those that stayed."""


class EditRow(Struct, array_like=True, frozen=True, gc=False):
    """An edit whose stories are not all forgotten."""

    edit: Edit
    serial: tuple[int, int]
    """Its batch and its place there. Of two that conflict, the later stands."""
    at: int | None = None
    origin: tuple[int, int] | None = None
    """Its record's partition and offset."""
    since: int | None = None
    """By the wall clock, when it began to wait or was refused."""
    status: Fate = "waiting"
    stories: tuple[str | None, ...] = ()
    """The story of each of its articles, or the last one that it was in; None once that is
    forgotten.
    """
    origins: tuple[str, ...] = ()
    """The story of each article before the edit, so that it can be undone."""
    left: tuple[str, ...] = ()
    """The stories that it took articles out of."""
    overridden_by: str | None = None
    reason: str | None = None
    parts: tuple[tuple[str, ...], ...] = ()
    """For an edit of storylines, whose `origins` are storylines: the largest stories of each."""
    before: Before | None = None
    undone_by: str | None = None
    undone_at: int | None = None

    @property
    def shapes(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (*self.stories, *self.left))))

    def state(self) -> EditState:
        edit = structs.asdict(self.edit)
        edit["documents"] = [id_ for id_ in self.edit.documents if id_ != ERASED]
        if self.edit.split_at:
            edit["split_at"] -= self.edit.sides(self.edit.documents)[0].count(ERASED)
        return EditState(
            **edit,
            at=to_datetime(self.at),
            status=self.status,
            reason=self.reason,
            overridden_by=self.overridden_by,
            stories=self.shapes,
            undone_by=self.undone_by,
            undone_at=to_datetime(self.undone_at),
        )


class ModelPin(Struct, array_like=True, frozen=True):
    """Which files made a stream's embeddings. It is blank until the model is first used."""

    commit: str = ""
    """On Hugging Face; a folder has none."""
    digest: str = ""
    as_configured: bool = False
    """The model's own pooling and prompt apply. A stream begun in format 1 goes on without."""


class ProgressRow(Struct, array_like=True):
    """The engine's counters and its clock."""

    batch: int = 0
    watermark: int | None = None
    dates_ahead: list[int] = field(default_factory=list)
    """Recent dates that lie far beyond the watermark."""
    doubted: list[str] = field(default_factory=list)
    """The latest documents that are dated far from the watermark, which may yet jump to them."""
    arrivals: int = 0
    clusters_born: int = 0
    dimensions: int | None = None
    languages: dict[str, int] = field(default_factory=dict)
    """How often each language was detected of late."""
    model: ModelPin = ModelPin()
    dates_behind: list[int] = field(default_factory=list)
    probation: int = 0
    """How many more dates must bear out the watermark's last jump."""
    lengths: dict[int, int] = field(default_factory=dict)
    """How many of a stream's first documents had vectors of each length."""
    has_forgotten: bool = False
    """Subscribers may hold articles that the engine no longer knows."""
    storylines_born: int = 0
    recipe: int = 0
    """The RECIPE whose terms the vertices have. Formats 1 and 2 did not say."""


class Rows(Struct):
    """Rows by key. In a batch's changes, None deletes the row."""

    progress: ProgressRow = field(default_factory=ProgressRow)
    articles: dict[str, ArticleRow | None] = field(default_factory=dict)
    vertices: dict[int, VertexRow | None] = field(default_factory=dict)
    clusters: dict[str, ClusterRow | None] = field(default_factory=dict)
    learned: dict[str, bytes | None] = field(default_factory=dict)
    """What the engine has learned from the stream, and what it keeps of all that it forgot."""
    edits: dict[str, EditRow | None] = field(default_factory=dict)
    storylines: dict[str, StorylineRow | None] = field(default_factory=dict)

    def merged_into(self, story: str) -> str | None:
        """None unless both it and its survivor have rows."""
        row = self.clusters.get(story)
        return row.into if row and row.into in self.clusters else None


class Bulk(NamedTuple):
    """The two largest tables, to be read once, a chunk at a time and in any order."""

    articles: Iterable[list[ArticleRow]]
    vertices: Iterable[list[VertexRow]]
    serials: list[int]
    """Of all the vertices, in ascending order."""

    @staticmethod
    def of(rows: Rows) -> "Bulk":
        articles = [*filter(None, rows.articles.values())]
        vertices = [*filter(None, rows.vertices.values())]
        serials = sorted(row.serial for row in vertices)
        return Bulk(in_chunks(articles), in_chunks(vertices), serials)


_CHUNK = 2048
"""The rows in a chunk, few enough to stay in the processor's cache while they are decoded."""


def in_chunks(rows: list[Any]) -> Iterator[list[Any]]:
    """It empties the list as it goes."""
    while chunk := rows[-_CHUNK:]:
        del rows[-_CHUNK:]
        yield chunk


FORMAT = 3
"""Of stored state and pickles. Raised whenever an earlier release would misread them."""

RECIPE = 3
"""Raised when a text would get another vector. A stream's head says which made its vectors."""

TABLES = Rows.__struct_fields__[1:]
"""The tables' names. Each has a first letter of its own, which tags its rows in the changelog."""


SHORT_DIGEST = (1 << 32) - 1
"""The bits of an article's digest that are kept past the retention period."""

REDIRECT = "into:"
"""In `learned`, it stands before a forgotten story's id. The row is the id that it leads to."""

NAME_SEPARATOR = "|"
"""It ends a sentence, so no name contains it."""

WEIGHT_SCALE = 1 << 20
"""An edge's weight is its similarity times this, so that sums of weights are exact."""


def split_names(names: str) -> list[str]:
    return names.split(NAME_SEPARATOR) if names else []
