"""Turns polled records into all that one transaction carries."""

import time
from collections import Counter
from collections.abc import Sequence
from copy import deepcopy
from typing import NamedTuple

from clustering.engine import Engine
from clustering.model.events import Event, StorylineEvent
from clustering.model.rows import ProgressRow
from consumer.service.commit.dead_letters import DeadLetter, dead_letter, refusal
from consumer.service.commit.poison import Poisoned, find_poison
from consumer.service.metrics import StreamMetrics
from consumer.service.reading.edit_inbox import Mail
from consumer.service.reading.polling import Entry
from consumer.service.stream import Stream
from state.codec import Tables, encode_rows
from state.head import Counts, EditsRead


class Batch(NamedTuple):
    """It shares nothing with the engine, which may go on while this is committed."""

    events: list[Event]
    storyline_events: list[StorylineEvent]
    dead_letters: list[DeadLetter]
    changes: Tables
    progress: ProgressRow
    counts: Counts
    offsets: list[int]
    timestamps: list[int]
    edits_read: EditsRead
    has_waiting_edits: bool
    spent_edits: list[str]
    edit_outcomes: Counter[str]


def wall_clock() -> int:
    return time.time_ns() // 1_000_000


def compute(
    stream: Stream,
    engine: Engine,
    entries: Sequence[Entry],
    offsets: list[int],
    mail: Mail,
    idle: int,
    give_up_before: int | None,
) -> Batch:
    """Raises Poisoned, after which the engine is unusable."""
    records = [entry.record for entry in entries if not isinstance(entry.record, str)]
    metrics = stream.metrics
    try:
        update = engine.apply(records, wall_clock(), idle, mail.submissions, give_up_before)
    except Exception as fault:
        if culprits := find_poison(engine.settings, entries):
            raise Poisoned(culprits, {}) from fault
        if mail.submissions:  # What an edit does depends on the state, so it cannot be tried alone.
            failure = f"the engine failed on a batch with this edit ({type(fault).__name__})"
            origins = (one.origin for one in mail.submissions if one.origin)
            raise Poisoned({}, dict.fromkeys(origins, failure)) from fault
        raise
    letters = dead_letters_of(entries, update.rejected)
    refusals = [dead_letter(*one) for one in mail.malformed]
    refusals += (refusal(stream.names.edits, row) for row in update.refused_edits)
    with metrics.timing("encode"):
        changes = encode_rows(update.rows)
    for stage, seconds in update.seconds.items():
        metrics.spent(stage, seconds)
    metrics.batch_records.observe(len(entries))
    metrics.region_vertices.observe(update.region)
    return Batch(
        events=update.events,
        storyline_events=update.storyline_events,
        dead_letters=letters + refusals,
        changes=changes,
        progress=deepcopy(update.rows.progress),
        counts=Counts(update.applied, update.unchanged, len(letters), update.unmatched),
        offsets=offsets,
        timestamps=[entry.timestamp for entry in entries],
        edits_read=mail.read,
        has_waiting_edits=engine.has_waiting_edits(),
        spent_edits=update.spent_edits,
        edit_outcomes=Counter(["edit" if one.edit else "undo" for one in mail.submissions])
        + Counter(refused=len(refusals)),
    )


def dead_letters_of(
    entries: Sequence[Entry], rejected: Sequence[tuple[int, str]]
) -> list[DeadLetter]:
    """`rejected` is by place among the entries that were decoded."""
    letters = [dead_letter(e.message, e.record) for e in entries if isinstance(e.record, str)]
    if rejected:
        decoded = [entry for entry in entries if not isinstance(entry.record, str)]
        letters += [dead_letter(decoded[index].message, why) for index, why in rejected]
    return letters


def combine(first: Batch, second: Batch) -> Batch:
    """Both as one: every event, and each row as the later left it."""
    return second._replace(
        events=first.events + second.events,
        storyline_events=first.storyline_events + second.storyline_events,
        dead_letters=first.dead_letters + second.dead_letters,
        changes=Tables.merged([first.changes, second.changes]),
        counts=first.counts + second.counts,
        timestamps=first.timestamps + second.timestamps,
        spent_edits=first.spent_edits + second.spent_edits,
        edit_outcomes=first.edit_outcomes + second.edit_outcomes,
    )


def report_committed(batch: Batch, metrics: StreamMetrics) -> None:
    metrics.observe_latencies(batch.timestamps, wall_clock())
    metrics.unmatched_retractions.inc(batch.counts.unmatched)
    for outcome in ("applied", "unchanged", "dead"):
        metrics.count(StreamMetrics.records, outcome, getattr(batch.counts, outcome))
    for kind, count in Counter(event.type for event in batch.events).items():
        metrics.count(StreamMetrics.events, kind, count)
    for kind, count in Counter(event.type for event in batch.storyline_events).items():
        metrics.count(StreamMetrics.storyline_events, kind, count)
    for outcome, count in batch.edit_outcomes.items():
        metrics.count(StreamMetrics.edit_records, outcome, count)


def report_sizes(engine: Engine, metrics: StreamMetrics) -> None:
    sizes, window = engine.sizes(), engine.settings.window
    metrics.live_documents.set(sizes.live)
    metrics.remembered_documents.set(sizes.remembered)
    metrics.vertices.set(sizes.vertices)
    metrics.edges.set(sizes.edges)
    metrics.centres.set(sizes.centres)
    metrics.open_clusters.set(sizes.open_clusters)
    metrics.open_storylines.set(sizes.open_storylines)
    metrics.dormant_storylines.set(sizes.dormant_storylines)
    metrics.show(StreamMetrics.edits, sizes.edits)
    metrics.window_seconds.set(window.total_seconds() if window else 0)
    metrics.effective_window_seconds.set((sizes.effective_window or 0) / 1000)
    metrics.watermark_timestamp_seconds.set((sizes.watermark or 0) / 1000)
