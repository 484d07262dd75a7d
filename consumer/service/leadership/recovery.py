"""The one path by which an instance comes to lead: at a start, a takeover, and after any error."""

import secrets

from msgspec.structs import replace

from clustering.model.rows import ProgressRow
from clustering.model.settings import SHAPING, EngineSettings
from consumer.service import stops
from consumer.service.commit.transactions import Publisher
from consumer.service.redis_client import explain_redis, promptly
from consumer.service.stops import Stop
from consumer.service.stream import Stream, Tick
from state.changelog import ChangelogReader
from state.codec import Tables
from state.connection import REDIS_ERRORS
from state.head import Checkpoint, Head, Receipt
from state.migration import is_outdated, migrated
from state.replica import Replica
from state.restore import Follower

_HISTORY_LETTERS = "0123456789abcdefghjkmnpqrstvwxyz"
_HISTORY_LENGTH = 8


def load(stream: Stream, changelog: ChangelogReader, tick: Tick) -> Follower:
    """Begins with Redis's copy if Redis answers, and else with the changelog's start."""
    follower = Follower(stream.store, changelog, tick)
    try:
        promptly(stream.store.checkpoint)
    except REDIS_ERRORS as error:
        cause = explain_redis(error, stream.config.redis_url)
        stream.log.warning("restoring without redis", cause=cause)
        changelog.seek(None)
    else:
        follower.load()
    return follower


def take_over(stream: Stream, follower: Follower, publisher: Publisher) -> Replica:
    """Returns exactly what has been committed, which from now on only `publisher` can change."""
    # Read before the fence: afterwards, a later leader could have put Redis ahead of the marker.
    try:
        in_redis, is_heard = promptly(stream.store.checkpoint), True
    except REDIS_ERRORS:
        in_redis, is_heard = None, False

    publisher.fence()
    is_sound = follower.finish(publisher.commit_marker())

    replica = follower.replica
    try:
        check_not_behind(stream, replica.head, in_redis)
        if not is_sound:
            raise stops.changelog_damaged(stream.names)
        if not replica.head and _has_published(stream):
            raise stops.state_lost(stream.names)
    except Stop:
        publisher.commit_marker()  # It fails if what was read is only a later leader's doing.
        raise
    if replica.checkpoint and not is_heard:
        head, receipt = replica.checkpoint
        if head.unchecked_since is None:
            replica.checkpoint = Checkpoint(replace(head, unchecked_since=head.batch), receipt)
    return replica


def resume(stream: Stream, replica: Replica, publisher: Publisher) -> Head:
    """Checks that the stream can go on as configured, and begins or migrates it if need be."""
    if replica.checkpoint is None:
        first = first_head(stream, stream.config.engine.settings(), batch=0)
        commit_head(stream, replica, publisher, replace(first, unchecked_since=-1))
    assert replica.checkpoint
    head, receipt = replica.checkpoint
    head = replace(head, settings=agreed_settings(stream, head))
    check_topics(stream, head)
    if is_outdated(head):
        stream.log.info("migrating", from_format=head.format)
        head = migrated(head, stream.config.engine.given)
        commit_head(stream, replica, publisher, head)
    else:
        receipt = at_the_ends(stream, head, receipt)
        replica.checkpoint = Checkpoint(head, receipt)
    return head


def first_head(stream: Stream, settings: EngineSettings, batch: int) -> Head:
    names, topics = stream.names, stream.topics
    source, output = topics.get(names.input), topics.get(names.output)
    return Head(
        history="".join(secrets.choice(_HISTORY_LETTERS) for _ in range(_HISTORY_LENGTH)),
        settings=settings,
        progress=ProgressRow(batch=batch),
        input_id=source.id,
        input_offsets=topics.offsets(names.input, source.partitions, stream.config.start),
        output_topic=names.output,
        output_id=output.id,
        output_partitions=output.partitions,
    )


def commit_head(stream: Stream, replica: Replica, publisher: Publisher, head: Head) -> None:
    """A batch that changes no row."""
    publisher.begin()
    publisher.send_state(Tables.empty(), head)
    receipt = publisher.commit(at_the_ends(stream, head, Receipt(0)))
    replica.commit(Tables.empty(), Checkpoint(head, receipt))


def at_the_ends(stream: Stream, head: Head, receipt: Receipt) -> Receipt:
    """With the offsets at which the topics of events end now."""
    ends = output_ends(stream, head)
    return replace(receipt, output_offsets=ends, storylines_offset=stream.storylines_end())


def output_ends(stream: Stream, head: Head) -> list[int]:
    return stream.topics.offsets(stream.names.output, head.output_partitions, "latest")


def agreed_settings(stream: Stream, head: Head) -> EngineSettings:
    """The stored settings, with the changes that need no rebuild. Raises Stop for any other."""
    settings = stream.config.engine.settings(head.settings)
    pairs = {name: (getattr(head.settings, name), getattr(settings, name)) for name in SHAPING}
    if differences := {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}:
        raise stops.other_settings(stream.names, differences)
    return settings


def check_not_behind(stream: Stream, committed: Head | None, in_redis: Checkpoint | None) -> None:
    """Raises Stop if Redis had a batch, before the changelog was read, that the changelog lacks."""
    if in_redis and (not committed or committed.lacks(in_redis.head)):
        raise stops.kafka_behind_redis(stream.names, committed, in_redis.head.batch)


def check_topics(stream: Stream, head: Head) -> None:
    """Raises Stop unless the topics are those of the head, and the input still has its offsets."""
    names, topics = stream.names, stream.topics
    if topics.get(names.output).id != head.output_id:
        raise stops.output_recreated(names)
    if topics.get(names.input).id != head.input_id:
        raise stops.input_recreated(names)
    count = topics.get(names.input).partitions
    wanted = [*head.input_offsets, *[0] * (count - len(head.input_offsets))]
    firsts, ends = (topics.offsets(names.input, len(wanted), at) for at in ("earliest", "latest"))
    for partition, (offset, first, end) in enumerate(zip(wanted, firsts, ends, strict=True)):
        if offset < first:
            raise stops.offsets_expired(names, partition, offset, first)
        if offset > end:
            raise stops.input_shortened(names, partition, offset, end)


def _has_published(stream: Stream) -> bool:
    """To begin anew would then publish every article again, the withdrawn ones too."""
    output = stream.names.output
    ends = stream.topics.offsets(output, stream.topics.get(output).partitions, "latest")
    return any(ends) and stream.has_run()
