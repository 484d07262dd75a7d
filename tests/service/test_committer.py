import threading
from collections import Counter

import pytest

from clustering.model.rows import ProgressRow
from consumer.service.commit.batches import Batch
from consumer.service.commit.committer import Committer
from state.head import Counts, EditsRead
from tests.state.samples import changes


def batch(*numbers, **rows):
    """What the batches of these numbers come to."""
    return Batch(
        events=list(numbers),
        storyline_events=[10 * number for number in numbers],
        dead_letters=[-number for number in numbers],
        changes=changes(**rows),
        progress=ProgressRow(batch=numbers[-1]),
        counts=Counts(applied=len(numbers)),
        offsets=[numbers[-1]],
        timestamps=list(numbers),
        edits_read=EditsRead("edits", numbers[-1:]),
        has_waiting_edits=numbers[-1] % 2 == 0,
        spent_edits=list(map(str, numbers)),
        edit_outcomes=Counter(edit=len(numbers)),
    )


class SlowKafka:
    """The first commit lasts until `answers` is set."""

    def __init__(self, failure=None):
        self.asked, self.answers = threading.Event(), threading.Event()
        self.transactions, self._failure = [], failure

    def commit(self, batch):
        self.transactions.append(batch)
        self.asked.set()
        self.answers.wait()
        if self._failure:
            raise self._failure


def submit_three(kafka):
    with Committer(kafka.commit) as committer:
        committer.submit(batch(1, written=[1]))
        kafka.asked.wait()
        committer.submit(batch(2, written=[2, 3]))
        committer.submit(batch(3, written=[4], deleted=[1, 3]))
        kafka.answers.set()


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr("consumer.service.commit.committer._MOST_SECONDS", 600)


def test_batches_computed_during_a_transaction_share_the_next():
    submit_three(kafka := SlowKafka())
    both = batch(2, 3, written=[2, 4], deleted=[1, 3])
    assert kafka.transactions == [batch(1, written=[1]), both]


def test_nothing_is_committed_after_a_commit_that_failed():
    kafka = SlowKafka(ConnectionError())
    with pytest.raises(ConnectionError):
        submit_three(kafka)
    assert kafka.transactions == [batch(1, written=[1])]
