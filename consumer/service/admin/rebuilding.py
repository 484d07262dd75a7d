"""`starwire stream rebuild`: clusters the input again, and commits the difference in one batch."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from msgspec.structs import replace

from clustering.model.documents import Retraction
from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import Rows
from clustering.model.settings import EngineSettings
from clustering.model.times import to_datetime
from clustering.rebuild.difference import publish_difference
from clustering.rebuild.id_matching import RebuildBatch
from clustering.rebuild.reclustering import Reclustering
from clustering.tracking.event_versions import BatchStamp
from consumer.errors import CommandError
from consumer.service.admin.published import PublishedState, published_state
from consumer.service.admin.repairs import in_charge
from consumer.service.admin.rereading import InputRange
from consumer.service.commit.batches import dead_letters_of, wall_clock
from consumer.service.commit.dead_letters import DeadLetter
from consumer.service.commit.poison import find_poison
from consumer.service.commit.refusals import SentRefusals
from consumer.service.leadership import recovery
from consumer.service.reading.polling import Entry
from consumer.service.stream import Stream
from state.codec import DELETED, Tables, encode_rows
from state.head import Checkpoint, Counts, Head, Receipt
from state.replica import Replica

Track = Callable[[Iterable[list[Entry]]], Iterable[list[Entry]]]


class Outcome(NamedTuple):
    events: int
    articles: int
    moved: int
    """Those of the articles whose primary cluster is another."""


class _Replay(NamedTuple):
    reclustering: Reclustering
    counts: Counts
    dead_letters: list[DeadLetter]
    retractions: set[str]
    """Like the dead letters, only those that the stream is not known to have taken before."""


def rebuild(stream: Stream, track: Track = iter) -> Outcome:
    """Until its one transaction commits, nothing has changed."""
    with in_charge(stream) as (follower, publisher):
        # Step 1: fence the leader, and find out what subscribers hold.
        publisher.fence()
        is_sound = follower.finish(publisher.commit_marker())
        held = published_state(stream, follower.replica, is_sound)
        head = _next_head(stream, held)
        is_same_output = not held.head or held.head.output_id == head.output_id

        # Step 2: cluster again what the stream has read, or all the input if that is unknown.
        taken = _taken_offsets(stream, held, head)
        ends = list(map(min, taken, stream.input_ends(len(taken)))) if held.is_exact else None
        input_range = InputRange(stream, head.input_offsets, ends)
        replay = _replay(stream, held, head.settings, input_range, taken, track)

        # Step 3: pass the ids on, and work out the difference.
        pending = InputRange(stream, input_range.reached, stream.input_ends(len(taken))).ids()
        time = replay.reclustering.event_time(wall_clock())
        rebuild_batch = RebuildBatch(head.history, head.batch, time, keeps_ids=is_same_output)
        rows = replay.reclustering.finish(rebuild_batch, pending, wall_clock())
        _check_reading(stream, held, replay)
        events, storyline_events = _events(
            stream, held.rows, rows, rebuild_batch, head.settings, replay
        )

        # Step 4: commit it. The service goes on from where the rereading ended.
        tables = encode_rows(rows)
        head = replace(
            head,
            progress=rows.progress,
            counts=held.head.counts if held.head and held.is_exact else replay.counts,
            input_offsets=input_range.reached,
            output_partitions=held.output_partitions if is_same_output else head.output_partitions,
            checksum=tables.checksum(),
        )
        publisher.begin()
        publisher.send_events(events, head.output_partitions)
        publisher.send_storylines(storyline_events)
        publisher.send_dead_letters(replay.dead_letters)
        publisher.send_state(_changes(follower.replica.tables, follower.unfinished(), tables), head)
        receipt = publisher.commit(recovery.at_the_ends(stream, head, Receipt(0)))
    stream.store.rewrite(Replica(tables, Checkpoint(head, receipt)))
    return _outcome(held.rows, rows, events)


def _next_head(stream: Stream, held: PublishedState) -> Head:
    """Its offsets are those at which to begin reading."""
    options, old = stream.config.engine, held.head
    head = recovery.first_head(
        stream, options.settings(old.settings if old else None), held.batch + 1
    )
    if old and held.is_exact:
        return replace(
            head, recipes=old.recipes, edits_read=old.edits_read, edits_refused=old.edits_refused
        )
    # The edits are lost too, and their topic is read again.
    return replace(head, edits_refused=SentRefusals(stream).last_offsets())


def _taken_offsets(stream: Stream, held: PublishedState, head: Head) -> list[int]:
    """Up to where each partition is known to have been read."""
    count = len(head.input_offsets)
    if not held.head:
        return stream.shown_offsets(count)
    known = held.head.input_offsets if held.head.input_id == head.input_id else []
    return [*known, *[0] * count][:count]


def _replay(
    stream: Stream,
    held: PublishedState,
    settings: EngineSettings,
    input_range: InputRange,
    taken: list[int],
    track: Track,
) -> _Replay:
    former = held.head.settings if held.head and held.is_exact else None
    reclustering = Reclustering(held.rows, former, settings)
    if former:
        reclustering.carry_over(input_range.ids())
    counts, letters, retractions = Counts(), [], set()
    for entries in track(input_range):
        records = [entry.record for entry in entries if not isinstance(entry.record, str)]
        try:
            update = reclustering.take(records, wall_clock())
        except Exception:
            if not (culprits := find_poison(settings, entries)):
                raise
            stream.poisoned |= culprits
            return _replay(stream, held, settings, input_range, taken, track)
        dead = dead_letters_of(entries, update.rejected) if not former else []
        letters += [letter for letter in dead if letter.offset >= taken[letter.partition]]
        unread = (entry.record for entry in entries if entry.offset >= taken[entry.partition])
        retractions |= {r.among(held.rows.articles).id for r in unread if isinstance(r, Retraction)}
        unusable = len(entries) - len(records) + len(update.rejected)
        counts += Counts(update.applied, update.unchanged, unusable, update.unmatched)
    return _Replay(reclustering, counts, letters, retractions)


def _check_reading(stream: Stream, held: PublishedState, replay: _Replay) -> None:
    """The stream does not store how its records are decoded, so the options may be forgotten."""
    counts, agreement = replay.counts, replay.reclustering.agreement
    newly_dead = counts.dead - (held.head.counts.dead if held.head else 0)
    is_misread = (
        newly_dead > counts.applied + counts.unchanged or agreement[False] > agreement[True]
    )
    if is_misread and held.rows.articles:
        raise CommandError(
            f"most records of {stream.names.input} do not read as they did, and nothing was "
            "changed; give the --field and --date-order that the service runs with, "
            "or a later --start"
        )


def _events(
    stream: Stream,
    held: Rows,
    rows: Rows,
    rebuild_batch: RebuildBatch,
    settings: EngineSettings,
    replay: _Replay,
) -> tuple[list[Event], list[StorylineEvent]]:
    moment = to_datetime(rebuild_batch.time)
    assert moment
    stamp = BatchStamp(stream.names.input, rebuild_batch.batch, moment)
    untraced = (replay.retractions & replay.reclustering.withdrawn) - held.articles.keys()
    update = publish_difference(held, rows, untraced, stamp, rebuild_batch.history, settings)
    return update.events, update.storyline_events


def _changes(logged: Tables, strays: Tables, wanted: Tables) -> Tables:
    """What makes the changelog hold `wanted`. The strays are rows that no head accounts for."""
    changes = Tables.empty()
    for change, old, stray, new in zip(changes, logged, strays, wanted, strict=True):
        change.update(dict.fromkeys((old.keys() | stray.keys()) - new.keys(), DELETED))
        change.update((key, row) for key, row in new.items() if old.get(key) != row or key in stray)
    return changes


def _outcome(held: Rows, rows: Rows, events: list[Event]) -> Outcome:
    pairs = ((held.articles.get(id_), row) for id_, row in rows.articles.items())
    moved = sum(old.clusters[0] != new.clusters[0] for old, new in pairs if old and new)
    return Outcome(len(events), len(rows.articles), moved)
