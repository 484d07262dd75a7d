"""Compares Redis with the changelog, while a leader may be writing to both."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from state.changelog import ChangelogReader
from state.codec import Table, Tables
from state.head import Checkpoint
from state.replica import Replica
from state.store import Store

_GRACE_SECONDS = 3.0
"""For a commit to become visible in the changelog, or to reach Redis."""
_EXAMPLES = 3


class Audit(NamedTuple):
    truth: Replica
    """As the changelog has it."""
    differences: list[str]


def batches_until(changelog: ChangelogReader, end: int) -> Iterator[tuple[Tables, Checkpoint]]:
    """Stops short of the offset `end` if an open transaction, or nothing at all, is in the way."""
    moved_at = time.monotonic()
    while changelog.position < end:
        position = changelog.position
        yield from changelog.read(0.05)
        if changelog.position != position:
            moved_at = time.monotonic()
        elif time.monotonic() - moved_at > _GRACE_SECONDS * (1 if changelog.at_end else 10):
            return


def audit(store: Store, changelog: ChangelogReader, end: int) -> Audit:
    """Reads the whole changelog, which has reached at least `end`, and every row in Redis."""
    truth = Replica()
    changelog.seek(None)
    for batch in batches_until(changelog, end):
        truth.commit(*batch)
    deadline = time.monotonic() + _GRACE_SECONDS
    while _batch(store.checkpoint()) < _batch(truth.checkpoint) and time.monotonic() < deadline:
        time.sleep(0.05)

    copy, afterwards = store.load(), store.checkpoint()
    loaded_at = _batch(copy.checkpoint)
    is_behind = loaded_at < _batch(truth.checkpoint)
    if afterwards and not is_behind:
        for changes, checkpoint in batches_until(
            changelog, afterwards.receipt.changelog_offset + 1
        ):
            truth.commit(changes, checkpoint)
            if checkpoint.head.batch > loaded_at:
                copy.commit(changes, checkpoint)
    return Audit(truth, [*_differences(truth, copy, store)])


def _differences(truth: Replica, copy: Replica, store: Store) -> Iterator[str]:
    if not truth.intact:
        yield "the changelog's rows do not match their checksum"
    if _batch(truth.checkpoint) != _batch(copy.checkpoint):
        yield f"the changelog has {_place(truth)}, and Redis has {_place(copy)}"
    elif truth.head and copy.head:
        if truth.head.stamp != copy.head.stamp:
            yield "the heads differ"
        if not store.held_stamp():
            yield "a key in Redis is not as the last batch left it"
        for name, right, held in zip(Tables._fields, truth.tables, copy.tables, strict=True):
            if wrong := _unequal_keys(right, held):
                examples = ", ".join(key.decode(errors="replace") for key in wrong[:_EXAMPLES])
                yield f"{name} that differ: {len(wrong)}, such as {examples}"


def _unequal_keys(one: Table, other: Table) -> list[bytes]:
    return sorted(key for key in one.keys() | other.keys() if one.get(key) != other.get(key))


def _batch(checkpoint: Checkpoint | None) -> int:
    return checkpoint.head.batch if checkpoint else -1


def _place(replica: Replica) -> str:
    return f"batch {replica.head.batch}" if replica.head else "nothing"
