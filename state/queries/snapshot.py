"""The open stories and storylines at one batch, copied while the stream moves on.

The rows are scanned in short chunks. After each, the rows that batches have touched meanwhile
are read again. The copy is exact once that reading reaches the head, as it does in one atomic call.
"""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice
from operator import itemgetter
from typing import Annotated

import msgspec
from msgspec import Struct
from msgspec.structs import asdict

from clustering.model.events import Chapter, Member
from clustering.model.rows import ClusterRow
from state.codec import decode_article, decode_cluster, decode_storyline
from state.head import CHECKPOINT_FIELDS, STORYLINES_SUFFIX, Checkpoint, decode_checkpoint
from state.indexes import article_time, is_listed, story_time
from state.queries.answers import (
    Position,
    Story,
    StorylineSummary,
    about,
    describe,
    describe_storyline,
    member,
    moment,
)
from state.queries.reader import UNSEEN, Busy, Reader

CHUNK_SIZE = 8000
"""About how many rows one call reads. A call and the stream's writes wait for each other."""

_PATIENCE_SECONDS = 300
_PER_PIECE = 200

_CATCH_UP = f"""{UNSEEN}
local head, recent, tables = KEYS[1], KEYS[2], {{KEYS[3], KEYS[4], KEYS[5]}}
local seen, budget = tonumber(ARGV[1]), tonumber(ARGV[2])
local count, whole = unseen(head, recent, seen)
if not whole then return false end
local found = {{{{}}, {{}}, {{}}}}
while count > 0 and budget > 0 do
    count = count - 1
    local touched = cjson.decode(redis.call('LINDEX', recent, count))
    for kind, rows in ipairs(found) do
        for _, id in ipairs(touched[kind + 1]) do
            rows[#rows + 1] = {{id, redis.call('HGET', tables[kind], id)}}
            budget = budget - 1
        end
    end
    seen = touched[1]
end
return {{seen, redis.call('HMGET', head, unpack(ARGV, 3)), unpack(found)}}
"""

_Encoded = dict[bytes, bytes | None] | dict[bytes, bytes]


class _ArticleClusters(Struct, array_like=True, gc=False):
    """How an `ArticleRow` starts."""

    id: msgspec.Raw
    clusters: tuple[str, ...]


_decode_clusters = msgspec.msgpack.Decoder(_ArticleClusters).decode


class Offset(Struct):
    """Where to go on reading one partition of the output topic."""

    partition: Annotated[int, about("The partition's number.")]
    offset: Annotated[int, about("The first offset to read.")]


class WholeStory(Story):
    """A story with every member."""

    members: Annotated[list[Member], about("Those that are remembered, the oldest first.")]


class WholeStoryline(StorylineSummary):
    """A storyline with every story."""

    members: Annotated[list[Chapter], about("Those that are remembered, the oldest first.")]


class Snapshot(Position):
    """The open stories at one batch, and where the events of later batches begin."""

    topic: Annotated[str, about("The output topic.")]
    offsets: Annotated[list[Offset], about("Where the events of later batches begin.")]
    storylines_topic: Annotated[str, about("The topic of storyline events.")]
    storylines_offsets: Annotated[
        list[Offset], about("Where its later events begin; empty if they are not published.")
    ]
    stories: Annotated[list[WholeStory], about("All of them, in no order.")]
    storylines: Annotated[list[WholeStoryline], about("Every open one, in no order.")]


def take_snapshot(reader: Reader) -> Iterator[bytes]:
    """A `Snapshot` as JSON, in pieces that are encoded as they are asked for.

    Raises Busy at once if Redis is rewritten meanwhile, or cannot be overtaken.
    """
    copy = _Copy(reader)
    for key, keep in (
        (reader.keys.clusters, copy.keep_clusters),
        (reader.keys.articles, copy.keep_articles),
        (reader.keys.storylines, copy.keep_storylines),
    ):
        cursor = None
        while cursor != 0:
            cursor, rows = reader.scan(key, cursor or 0, CHUNK_SIZE)
            keep(rows)
            checkpoint = copy.catch_up()
    return copy.encode(checkpoint)


class _Copy:
    def __init__(self, reader: Reader) -> None:
        position = reader.position()
        if position.history is None:
            raise Busy("Redis holds nothing of this stream yet.")
        self._reader = reader
        self._history, self._batch = position.history, position.batch
        self._is_reading = position.reading
        self._deadline = time.monotonic() + _PATIENCE_SECONDS
        self._open: dict[str, ClusterRow] = {}
        self._ended: set[str] = set()
        self._articles: dict[bytes, tuple[tuple[str, ...], bytes]] = {}
        """Each article's clusters, and its row, which takes less memory while encoded."""
        self._storyline_members: dict[bytes, tuple[str | None, int, Chapter]] = {}
        """For each story: its storyline's id, its first time, and its entry in the storyline."""
        self._storylines: dict[bytes, bytes | None] = {}

    def keep_clusters(self, rows: _Encoded) -> None:
        for id, data in rows.items():
            self._storyline_members.pop(id, None)
            if (cluster := decode_cluster(data) if data else None) and cluster.is_in_storyline:
                dates = moment(cluster.first_published_at), moment(cluster.last_published_at)
                story = Chapter(cluster.id, cluster.size, *dates)
                self._storyline_members[id] = cluster.storyline, story_time(cluster), story
            if cluster and cluster.status == "open":
                self._open[cluster.id] = cluster
            else:
                self._open.pop(id.decode(), None)
                self._ended.add(id.decode())

    def keep_articles(self, rows: _Encoded) -> None:
        """Most remembered articles are in ended clusters, which never open again."""
        for id, data in rows.items():
            if data and not self._ended.issuperset(clusters := _decode_clusters(data).clusters):
                self._articles[id] = clusters, data
            else:
                self._articles.pop(id, None)

    def keep_storylines(self, rows: _Encoded) -> None:
        self._storylines.update(rows)

    def catch_up(self) -> Checkpoint:
        """Brings all that has been copied up to the head, which it returns."""
        names = self._reader.keys
        keys = [names.head, names.recent, names.clusters, names.articles, names.storylines]
        while time.monotonic() < self._deadline:
            step = self._reader.run(_CATCH_UP, keys, [self._batch, CHUNK_SIZE, *CHECKPOINT_FIELDS])
            if step is None:
                break
            self._batch, fields, clusters, articles, storylines = step
            now = decode_checkpoint(*fields)
            if now is None or now.head.history != self._history:
                break
            self.keep_clusters(dict(clusters))
            self.keep_articles(dict(articles))
            self.keep_storylines(dict(storylines))
            if now.head.batch == self._batch:
                return now
        raise Busy("The stream was rewritten or ran ahead while the snapshot was being taken.")

    def encode(self, checkpoint: Checkpoint) -> Iterator[bytes]:
        head, receipt = checkpoint
        offset, listed = receipt.storylines_offset, [*filter(is_listed, self._open.values())]
        envelope = Snapshot(
            **asdict(self._reader.position_at(head, len(listed), self._is_reading)),
            topic=head.output_topic,
            offsets=[Offset(*pair) for pair in enumerate(receipt.output_offsets)],
            storylines_topic=head.output_topic + STORYLINES_SUFFIX,
            storylines_offsets=[] if offset is None else [Offset(0, offset)],
            stories=[],
            storylines=[],
        )
        before, between, after = msgspec.json.encode(envelope).rsplit(b"[]", 2)
        yield before
        yield from _array(self._stories(listed))
        yield between
        yield from _array(self._whole_storylines())
        yield after

    def _stories(self, rows: Iterable[ClusterRow]) -> Iterator[WholeStory]:
        held: dict[str, list[bytes]] = defaultdict(list)
        for clusters, data in self._articles.values():
            for cluster_id in clusters:
                held[cluster_id].append(data)
        for row in rows:
            articles = sorted(map(decode_article, held[row.id]), key=article_time)
            yield describe(WholeStory, row, members=[member(one, [row.id]) for one in articles])

    def _whole_storylines(self) -> Iterator[WholeStoryline]:
        held: dict[str | None, list[Chapter]] = defaultdict(list)
        for storyline, _, story in sorted(self._storyline_members.values(), key=itemgetter(1)):
            held[storyline].append(story)
        for row in map(decode_storyline, filter(None, self._storylines.values())):
            if not row.into:
                yield describe_storyline(WholeStoryline, row, members=held[row.id])


def _array(items: Iterator[Struct]) -> Iterator[bytes]:
    yield b"["
    comma = b""
    while some := list(islice(items, _PER_PIECE)):
        yield comma + msgspec.json.encode(some)[1:-1]
        comma = b","
    yield b"]"
