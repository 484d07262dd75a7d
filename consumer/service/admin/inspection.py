"""Looks at a stream from outside. Nothing here fences or disturbs its leader."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import msgspec

from clustering.model.times import to_datetime
from consumer.durations import spell
from consumer.errors import CommandError
from consumer.kafka.connections import reach
from consumer.service.config import ServiceConfig
from consumer.service.leadership import recovery
from consumer.service.metrics import Metrics
from consumer.service.provisioning import Topics
from consumer.service.redis_client import connect_redis, explain_redis
from consumer.service.stops import Setback, Stop
from consumer.service.stream import Stream
from state.audit import Audit, audit, batches_until
from state.changelog import OffsetGone
from state.connection import REDIS_ERRORS
from state.head import Head
from state.replica import Replica


@contextmanager
def open_stream(config: ServiceConfig) -> Iterator[Stream]:
    """The first input topic's stream. Every failure in the block becomes a CommandError."""
    reach(config.kafka)
    redis = connect_redis(config.redis_url)
    stream = Stream(config.input_topics[0], config, Topics(config.kafka), redis, Metrics())
    try:
        with stream.explaining():
            has_state = stream.topics.find(stream.names.changelog) or stream.store.checkpoint()
            if not (has_state or stream.has_run()):
                raise no_state(stream)
            yield stream
    except Setback as setback:
        raise CommandError(str(setback)) from None
    except BrokenPipeError:
        raise
    except REDIS_ERRORS as error:
        raise CommandError(f"Redis failed: {explain_redis(error, config.redis_url)}") from None


def no_state(stream: Stream) -> CommandError:
    names = stream.names
    return CommandError(
        f"there is no stream from {names.input} to {names.output}; check --input-topic and "
        "--output-topic"
    )


def summarise(stream: Stream) -> dict[str, Any]:
    """Where the stream stands, and under `problem` what would stop it."""
    names, in_redis = stream.names, stream.store.checkpoint()
    committed = in_redis and _last_head(stream, in_redis.receipt.changelog_offset)
    committed = committed or _last_head(stream, None)
    head = committed or (in_redis and in_redis.head)
    if not head:
        raise no_state(stream)
    problem = None
    try:
        recovery.check_not_behind(stream, committed, in_redis)
        recovery.check_topics(stream, head)
    except (Stop, Setback) as stop:
        problem = str(stop)
    source = stream.topics.find(names.input)
    ends = stream.topics.offsets(names.input, source.partitions, "latest") if source else []
    watermark = head.progress.watermark
    return {
        "stream": names.input,
        "output_topic": names.output,
        "changelog": names.changelog,
        "redis_keys": stream.store.keys.head.removesuffix("head") + "*",
        "format": head.format,
        "history": head.history,
        "batch": committed and committed.batch,
        "batch_in_redis": in_redis and in_redis.head.batch,
        "watermark": watermark and f"{to_datetime(watermark):%Y-%m-%dT%H:%M:%SZ}",
        "records": msgspec.structs.asdict(head.counts),
        "next_offsets": head.input_offsets,
        "end_offsets": ends,
        "rows": stream.store.row_counts(),
        "settings": {name: spell(value) for name, value in vars(head.settings).items()},
        "problem": problem,
    }


def verify(stream: Stream) -> Audit:
    """Raises Stop if Kafka is behind Redis."""
    in_redis, found = stream.store.checkpoint(), Audit(Replica(), [])
    if stream.topics.find(stream.names.changelog):
        with stream.changelog() as changelog:
            found = audit(stream.store, changelog, _changelog_end(stream))
    recovery.check_not_behind(stream, found.truth.head, in_redis)
    return found


def _last_head(stream: Stream, start: int | None) -> Head | None:
    head = None
    if stream.topics.find(stream.names.changelog):
        with stream.changelog() as changelog, suppress(OffsetGone):
            changelog.seek(start)
            for _, checkpoint in batches_until(changelog, _changelog_end(stream)):
                head = checkpoint.head
    return head


def _changelog_end(stream: Stream) -> int:
    return stream.topics.offsets(stream.names.changelog, 1, "latest")[0]
