"""A rebuild on rows alone, judged by a subscriber that has folded every event."""

import json
import random
from copy import deepcopy
from dataclasses import replace
from datetime import timedelta
from itertools import chain

import msgspec
import pytest

from clustering.engine import Engine
from clustering.model.documents import Document, Retraction
from clustering.model.times import to_datetime
from clustering.rebuild.difference import publish_difference
from clustering.rebuild.from_events import rows_from_events
from clustering.rebuild.id_matching import RebuildBatch
from clustering.rebuild.reclustering import Reclustering
from clustering.tracking.event_versions import BatchStamp
from tests.clustering.affairs import Newsdesk, episode
from tests.clustering.newsroom import article, articles, ids, report, vocabulary
from tests.faults.workload import RUBBISH, Workload

NOW = 2_000_000_000_000


class Stream(Newsdesk):
    def __init__(self, **settings):
        super().__init__(**settings)
        self.input, self.events, self.rebuilds = [], [], 0

    def fold(self, event):
        super().fold(event)
        self.events.append(event)

    def take(self, records, size=50):
        self.input += records
        for start in range(0, len(records), size):
            self.feed(records[start : start + size])

    def restart(self):
        rows = deepcopy(self.engine.rows())
        self.engine = Engine(self.engine.settings, history=f"new{self.rebuilds}", rows=rows)

    def rebuild(self, start=0, pending=(), is_lost=False, keeps_ids=True, now=NOW, **changes):
        """Returns its events."""
        former, records = self.engine.settings, self.input[start:]
        settings = replace(former, **changes)
        held = (
            rows_from_events([], self.events, self.log) if is_lost else deepcopy(self.engine.rows())
        )
        work = Reclustering(held, None if is_lost else former, settings)
        work.carry_over({record.id for record in records})
        for first in range(0, len(records), 70):
            work.take(records[first : first + 70], now)
        self.rebuilds += 1
        history, batch, time = f"new{self.rebuilds}", held.progress.batch + 1, work.event_time(now)
        rows = work.finish(RebuildBatch(history, batch, time, keeps_ids), pending, now)
        stamp = BatchStamp("news", batch, to_datetime(time))
        update = publish_difference(held, rows, (), stamp, history, settings)
        events = update.events
        for event in update.storyline_events:
            self.follower.fold(event)
            self.log.append(event)
        for event in events:
            self.fold(event)
        self.engine = Engine(settings, history=history, rows=rows)
        self.follower.check(self.engine.rows(), self)
        return events

    def primaries(self):
        held = self.standing().items()
        pairs = [(m.id, name) for name, one in held for m in one.values() if m.primary]
        assert len(pairs) == len(dict(pairs))
        return dict(pairs)

    def check(self):
        """Subscribers hold each article's last version, and what the rows say."""
        last = {record.id: record for record in self.input}
        standing = {id_: one.url for id_, one in last.items() if isinstance(one, Document)}
        held = self.standing()
        shown = {(m.id, m.url) for members in held.values() for m in members.values()}
        assert shown <= standing.items()
        primaries, rows = self.primaries(), self.engine.rows()
        if self.engine.settings.min_size == 1:
            assert primaries.keys() == standing.keys()
        for row in rows.articles.values():
            assert set(row.revised_from) <= self.latest.keys() or self.engine.settings.min_size > 1
            for name in row.clusters:
                if rows.clusters[name].version:
                    assert self.members[name][row.id].primary == (name == row.clusters[0])
        for name, row in rows.clusters.items():
            if row.version:
                told = self.latest[name]
                assert (row.version, row.size) == (told.version, len(held[name]))
                assert row.headline == told.headline or row.size < told.size
                assert row.status == self.status(name)
                assert row.status != "open" or row.lead in self.members[name]
        assert len({row.arrival for row in rows.articles.values()}) == len(rows.articles)


def wire(newsroom, count):
    written = [newsroom.write() for _ in range(count)]
    return [
        msgspec.convert(json.loads(value), Document) if value else Retraction(key.decode())
        for key, value, _ in written
        if value not in RUBBISH
    ]


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow
def test_any_rebuild_leaves_a_stream_that_folds_and_goes_on(seed):
    coin, newsroom = random.Random(seed), Workload(seed, 1, memory=200)
    minutes = timedelta(minutes=1)
    stream = Stream(window=150 * minutes, retention=400 * minutes, min_size=coin.choice([1, 1, 3]))
    for _ in range(3):
        stream.take(wire(newsroom, coin.choice([5, 100, 500])))
        unread = wire(newsroom, coin.choice([0, 30]))
        is_lost = coin.random() < 0.3
        keeps_ids = is_lost or coin.random() < 0.8
        changes = coin.choice(
            [{}, {"beta": 0.1}, {"beta": 0.45}, {"algorithm": "star"}, {"window": 90 * minutes}]
        )
        events = stream.rebuild(
            start=coin.choice([0, coin.randrange(len(stream.input)), len(stream.input)]),
            pending={record.id for record in unread},
            is_lost=is_lost,
            keeps_ids=keeps_ids,
            **changes,
        )
        stream.check()
        if keeps_ids and not is_lost and stream.engine.settings.min_size == 1:
            assert not {m.id for e in events for m in e.added} & {record.id for record in unread}
        stream.take(unread)
    stream.take(wire(newsroom, 600))
    stream.check()


def test_the_same_settings_publish_nothing():
    stream = Stream()
    stream.take([*articles("flood", 5), *articles("vote", 4), Retraction("vote1")])
    assert stream.rebuild() == []


def test_the_larger_part_keeps_the_id_through_a_split_and_a_merge():
    def related(topic, count):
        def words(number):
            own = [*vocabulary(topic)[:8], *vocabulary(f"{topic}{number}", 3)]
            return " ".join([*own[:8], report("coast", f"{topic}{number}"), *own[8:]])

        return [article(topic, number, text=words(number)) for number in range(count)]

    stream, large, small = Stream(beta=0.05), related("flood", 6), related("storm", 3)
    stream.take(large + small)
    [name] = set(stream.primaries().values())

    events = stream.rebuild(beta=0.5)
    assert stream.stories() == ids(large, small)
    assert stream.primaries()["flood0"] == name
    [created] = [event for event in events if event.type == "created"]
    assert created.split_from == name

    events = stream.rebuild(beta=0.05)
    assert set(stream.primaries().values()) == {name}
    assert [(e.cluster_id, e.into) for e in events if e.into] == [(created.cluster_id, name)]


def test_articles_that_the_input_has_lost_stay_and_still_draw_news():
    stream = Stream()
    stream.take([*articles("flood", 4), *articles("vote", 6)])
    before = stream.primaries()
    stream.rebuild(start=7, beta=0.22)
    assert stream.primaries() == before
    stream.take([article("flood", 9), Retraction("vote0")])
    assert stream.primaries()["flood9"] == before["flood0"]
    stream.check()


def test_the_rows_say_which_version_stands_if_partitions_change_places():
    stream, first = Stream(), article("flood", 0, title="Quillfeather is charged", url="1")
    stream.take([*articles("vote", 3), first, article("flood", 1, url="1")])
    stream.take([article("flood", 0, url="2"), Retraction("flood1")])
    order, stream.input = stream.input, stream.input[::-1]
    events = stream.rebuild(beta=0.22)
    assert b"quillfeather" not in msgspec.json.encode(events).lower()
    stream.input = order
    stream.check()


def test_lost_state_publishes_only_what_the_input_leaves_standing():
    stream = Stream()
    stream.take([*articles("flood", 4), article("vote", 0, title="Quillfeather is charged")])
    before = stream.primaries()
    unseen = [article("fire", 0, title="Quillfeather again"), article("flood", 7)]
    stream.input += [*unseen, Retraction("fire0"), article("vote", 0, title="A man is charged")]
    stream.input += [Retraction("flood1")]
    events = stream.rebuild(is_lost=True)
    assert b"quillfeather" not in msgspec.json.encode(events).lower()
    assert stream.primaries()["flood7"] == before["flood0"]
    assert [id_ for event in events for id_ in event.withdrawn] == ["flood1"]
    stream.check()


@pytest.mark.parametrize("how", [{}, {"start": 4}, {"keeps_ids": False}, {"beta": 0.5}], ids=str)
def test_edits_hold_through_a_rebuild_and_can_be_undone_after(how):
    stream = Stream()
    fire, vote, quake = (articles(topic, 5) for topic in ("fire", "vote", "quake"))
    stream.take([*fire, *vote, *quake, msgspec.structs.replace(quake[0], id="copy")])
    stream.edit("join", "together", "fire0", "vote0")
    stream.edit("move", "move", "copy", "fire1")
    stream.edit("title", "headline", "quake1", text="The earth moves")
    before = stream.stories()
    stream.rebuild(**how)
    assert stream.stories() == before
    shown = [stream.latest[name] for name in stream.members if stream.status(name) == "open"]
    assert all(event.edited for event in shown)
    assert "The earth moves" in [event.headline for event in shown]
    stream.edit("move")
    stream.edit("join")
    assert stream.stories() == ids(fire, vote, [*quake, Document("copy")])


@pytest.mark.parametrize("is_lost", [False, True])
def test_a_storyline_keeps_its_id_and_goes_on(is_lost):
    stream, episodes = Stream(), [episode("a", "w", number, 9 * number) for number in range(4)]
    stream.take([*chain(*episodes[:3])], size=2)
    [id_] = stream.storylines_of(*episodes[:3])
    stream.rebuild(is_lost=is_lost)
    stream.take(episodes[3])
    assert stream.storylines_of(*episodes) == {id_}
