"""Works out what a stream has published, from the best copy of its state or else its events."""

from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from typing import NamedTuple

import msgspec
from confluent_kafka import murmur2

from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import ProgressRow, Rows
from clustering.rebuild.from_events import rows_from_events
from consumer.service.stream import Stream
from state.codec import Tables, decode_article, decode_cluster, decode_rows, decode_storyline
from state.head import Head
from state.migration import is_outdated, migrated
from state.replica import Replica


class PublishedState(NamedTuple):
    rows: Rows
    is_exact: bool
    head: Head | None
    """The latest head that survives."""
    batch: int
    output_partitions: int
    """How many partitions the clusters' events have been spread over."""


def published_state(stream: Stream, logged: Replica, is_sound: bool) -> PublishedState:
    """`logged` is what the changelog has."""
    copies, best = [logged], logged if is_sound else None
    stored = stream.store.checkpoint()
    if stored and (not best or not best.head or best.head.lacks(stored.head)):
        copies.append(copy := stream.store.load())
        has_forked = logged.head and logged.head.unchecked_since is not None
        is_later = not logged.head or logged.head.batch <= stored.head.batch
        best = copy if copy.intact and is_later and not has_forked else None
    if best and best.head:
        exact = _up_to_date(stream, best.head)
        rows = decode_rows(best.tables, deepcopy(exact.progress))
        return PublishedState(rows, True, exact, exact.batch, exact.output_partitions)

    partitions = stream.topics.get(stream.names.output).partitions
    spreads = set(range(1, partitions + 1))
    rows = rows_from_events(
        (_decodable(copy.tables) for copy in copies),
        _events(stream, partitions, spreads),
        _storyline_events(stream),
    )
    heads = [_up_to_date(stream, copy.head) for copy in copies if copy.head]
    head = max(heads, key=lambda head: head.batch, default=None)
    batch = max(rows.progress.batch, head.batch if head else -1)
    spread = head.output_partitions if head else max(spreads, default=partitions)
    return PublishedState(rows, False, head, batch, spread)


def _up_to_date(stream: Stream, head: Head) -> Head:
    return migrated(head, stream.config.engine.given) if is_outdated(head) else head


def _decodable(tables: Tables) -> Rows:
    rows = Rows(ProgressRow())
    for value in tables.articles.values():
        with suppress(msgspec.DecodeError):
            article = decode_article(value)
            rows.articles[article.id] = article
    for value in tables.clusters.values():
        with suppress(msgspec.DecodeError):
            cluster = decode_cluster(value)
            rows.clusters[cluster.id] = cluster
    for value in tables.storylines.values():
        with suppress(msgspec.DecodeError):
            storyline = decode_storyline(value)
            rows.storylines[storyline.id] = storyline
    return rows


def _events(stream: Stream, partitions: int, spreads: set[int]) -> Iterator[Event]:
    """The stream's events. Removes from `spreads` the partition counts that they rule out."""
    decode = msgspec.json.Decoder(Event).decode
    for message in stream.committed_messages(stream.names.output, partitions):
        if (event := decode(message.value() or b"")).stream == stream.names.input:
            if event.type == "created":
                key = event.cluster_id.encode()
                spreads -= {n for n in spreads if murmur2(key, n) != message.partition()}
            yield event


def _storyline_events(stream: Stream) -> Iterator[StorylineEvent]:
    decode = msgspec.json.Decoder(StorylineEvent).decode
    for message in (
        stream.committed_messages(stream.names.storylines, 1) if stream.publishes_storylines else ()
    ):
        if (event := decode(message.value() or b"")).stream == stream.names.input:
            yield event
