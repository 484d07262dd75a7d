"""Edits of storylines change where stories go, hold, and can be undone."""

import random
from copy import deepcopy
from datetime import timedelta
from itertools import chain

import msgspec
import pytest

from clustering import Clusterer
from clustering.engine import Engine
from clustering.model.documents import Retraction
from clustering.model.edits import Edit, Submission
from tests.clustering.affairs import Newsdesk, episode
from tests.clustering.newsroom import DAY
from tests.clustering.test_edited_histories import SIZES, RandomEditor
from tests.clustering.test_histories import copied
from tests.clustering.test_rebuild import Stream
from tests.clustering.test_storylines import affair


class Desk(Stream):
    def __init__(self, *affairs, **settings):
        super().__init__(**settings)
        for documents in sorted(chain(*affairs), key=lambda reports: reports[0].published_at):
            self.take(documents)

    def edit_storylines(self, id_, action, *episodes, text=None):
        named = [documents[0].id for documents in episodes]
        return self.edit(id_, action, *named, text=text, level="storyline")

    def statuses(self):
        return {row.edit.id: row.status for row in self.engine.edits()}

    def are_storylines(self, *affairs):
        storyline_ids = [self.storylines_of(*one) for one in affairs]
        return {*map(len, storyline_ids)} == {1} and len(set.union(*storyline_ids)) == len(affairs)

    def shown(self, documents):
        return self.follower.latest[self.storyline_of(documents[0])]


@pytest.fixture
def flood():
    return affair("a", "f", [0, 9, 18, 27])


@pytest.fixture
def vote():
    return affair("b", "v", [1, 10, 19])


def test_after_together_the_sequels_of_either_part_join_however_small_it_was():
    large, small = affair("a", "f", range(0, 360, 9)), affair("b", "v", [350])
    desk = Desk(large, small)
    [id_] = desk.storylines_of(*large)
    update = desk.edit_storylines("e", "together", large[-1], small[0])
    assert sorted(event.type for event in update.storyline_events) == ["merged", "updated"]
    assert [event.storyline_id for event in update.events] == [id_]
    sequels = [episode(*pair, 100 + n, 360 + 9 * n) for n, pair in enumerate(["bv", "af"] * 6)]
    for documents in sequels:
        desk.take(documents)
    assert desk.storylines_of(*large, *small, *sequels) == {id_}
    assert desk.shown(small[0]).edited


def test_undoing_together_gives_back_the_parts(flood, vote):
    desk = Desk(flood, vote)
    [id_] = desk.storylines_of(*flood)
    desk.edit_storylines("e", "together", flood[0], vote[1])
    assert desk.are_storylines(flood + vote)
    desk.take(sequel := episode("b", "v", 7, 28))
    desk.edit("e")
    assert desk.are_storylines(flood, [*vote, sequel])
    assert desk.storylines_of(*flood) == {id_}
    assert not (desk.shown(flood[0]).edited or desk.shown(vote[0]).edited)


def test_apart_divides_by_closeness_and_overrides_together_until_it_is_undone(flood, vote):
    desk = Desk(flood, vote)
    desk.edit_storylines("join", "together", flood[0], vote[0])
    desk.edit_storylines("part", "apart", flood[2], vote[2])
    assert desk.statuses() == {"join": "standing", "part": "standing"}
    assert desk.storyline_of(flood[0][0]) == desk.storyline_of(vote[0][0])
    desk.edit_storylines("part", "apart", flood[0], vote[0])
    assert desk.statuses() == {"join": "overridden", "part": "standing"}
    assert desk.are_storylines(flood, vote)
    desk.edit("part")
    assert desk.statuses() == {"join": "standing"}
    assert desk.are_storylines(flood + vote)


@pytest.mark.parametrize("action", ["apart", "detach"])
def test_what_is_set_apart_stays_so_through_any_number_of_sequels(flood, action):
    desk = Desk(flood)
    desk.edit_storylines("e", action, *([flood[0], flood[3]] if action == "apart" else [flood[3]]))
    for number in range(4, 20):
        desk.take(episode("a", "f", number, 9 * number))
        if desk.statuses():
            assert len(desk.storylines_of(flood[0], flood[3])) == 2
    assert len(desk.storylines_of(flood[0], flood[3])) == 2


def test_stories_that_are_kept_in_two_storylines_do_not_merge():
    reports = episode("a", "f", 0, 0, reports=12)
    other, third = episode("b", "v", 0, 0), episode("c", "g", 0, 0)
    desk = Desk([reports[:4]], [other], [third])
    desk.edit("split", "detach", reports[0].id, reports[1].id)
    desk.edit_storylines("tie", "together", reports, other)
    desk.edit_storylines("bar", "apart", other, reports[2:])
    desk.edit("split")
    desk.take(reports[4:], size=1)
    assert desk.statuses() == {"tie": "standing", "bar": "standing"}
    assert desk.stories_of(reports[0].id) != desk.stories_of(reports[2].id)


def test_a_moved_story_goes_alone_and_comes_back(flood, vote):
    desk = Desk(flood, vote)
    desk.edit_storylines("e", "move", flood[3], vote[0])
    desk.take(episode("a", "f", 3, 27, reports=6)[2:])
    assert desk.are_storylines(flood[:3], [*vote, flood[3]])
    desk.edit("e")
    assert desk.are_storylines(flood, vote)


def test_a_name_lasts_while_the_storyline_does_and_goes_with_its_article(flood):
    desk = Desk(flood)
    desk.edit_storylines("e", "headline", flood[0], text="The great flood")
    for number in range(4, 60):
        desk.take(last := episode("a", "f", number, 9 * number))
    assert flood[0][0].id not in desk.engine.rows().articles
    assert desk.shown(last).name == "The great flood"
    assert not any(event.edited for event in desk.latest.values())
    desk.feed([Retraction(flood[0][0].id)])
    rows = desk.engine.rows()
    assert b"great flood" not in msgspec.msgpack.encode([rows, desk.shown(last)])
    assert desk.shown(last).names[0] in desk.shown(last).name


def test_a_story_whose_articles_are_forgotten_can_be_named(flood):
    desk = Desk(flood, late := affair("b", "v", [70, 79]))
    [story] = desk.stories_of(flood[0][0].id)
    assert flood[0][0].id not in desk.engine.rows().articles
    desk.edit("e", "move", story, late[0][0].id, level="storyline")
    assert desk.are_storylines(flood[1:], [flood[0], *late])


def test_an_edit_is_dropped_with_its_storyline(flood, vote):
    desk = Desk(flood, vote)
    desk.edit_storylines("e", "together", flood[0], vote[0])
    spent = [desk.feed([], idle=days * DAY).spent_edits for days in (8, 366, 45)]
    assert ([*chain(*spent)], desk.engine.rows().edits) == (["e"], {})


def test_refusals_say_why(flood):
    desk = Desk(flood[:1], retention=timedelta(400))
    [row] = desk.edit_storylines("e", "apart", flood[0], flood[0][1:]).refused_edits
    assert "in one story" in row.reason
    for days in (8, 60):
        desk.feed([], idle=days * DAY)
    [row] = desk.edit_storylines("e", "headline", flood[0], text="Too late").refused_edits
    assert "has closed" in row.reason


@pytest.mark.parametrize("how", [{}, {"beta": 0.45}, {"keeps_ids": False}, {"start": 8}], ids=str)
def test_edits_hold_through_a_rebuild_and_can_be_undone_after(flood, vote, how):
    desk = Desk(flood, vote, now := [episode("c", "g", 0, 27)])
    desk.edit_storylines("join", "together", now[0], vote[0])
    desk.edit_storylines("move", "move", flood[3], vote[1])
    desk.edit_storylines("name", "headline", now[0], text="All in one")
    desk.rebuild(**how)
    assert set(desk.statuses().values()) == {"standing"}
    storyline_ids = {
        desk.engine.rows().articles[one[0].id].clusters[0] for one in (now[0], flood[3])
    }
    [id_] = desk.storylines_of(*vote)
    assert storyline_ids <= desk.follower.members[id_].keys()
    assert desk.follower.latest[id_].name == "All in one"
    desk.edit("move")
    assert len(storyline_ids & desk.follower.members[id_].keys()) == 1


@pytest.mark.parametrize("seed", range(8))
def test_any_edits_of_running_affairs_hold_and_a_restored_engine_agrees(seed):
    rng, desk = random.Random(seed), Desk(retention=timedelta(seed * 4), min_size=1 + seed // 6)
    checker, sent, day = RandomEditor(seed, desk.engine.settings), [], 0.0
    for number in range(70):
        day += rng.choice([0.2, 1, 5])
        records = []
        for _ in range(rng.randint(1, 3)):
            pair, event = (
                rng.choice(["af", "ae", "bf", "cg", "dg"]),
                rng.randint(number - 2, number),
            )
            records += episode(*pair, event, day, rng.randint(1, 4))
        records = [one for one in records if one.id not in sent]
        sent += [one.id for one in records]
        gone = [Retraction(id_) for id_ in sent[-30:] if rng.random() < 0.01]
        checker.sent = [Submission(f"e{rng.randint(number - 9, number)}", None)][
            : rng.random() < 0.3
        ]
        action, level = rng.choice([*SIZES]), rng.choice(["story", *["storyline"] * 3])
        if len(sent) > 3:
            named = tuple(rng.sample(sent[-50:], rng.choice(SIZES[action])))
            edit = Edit(
                f"e{number}",
                action,
                named,
                f"Name {number}" * (action == "headline") or None,
                level=level,
            )
            checker.sent.append(Submission(edit.id, edit))
        restored = Engine(desk.engine.settings, rows=copied(desk.engine.rows()))
        repeated = restored.apply(records + gone, edits=checker.sent)
        update = desk.feed(records + gone, edits=checker.sent)
        assert (repeated.events, repeated.storyline_events) == (
            update.events,
            update.storyline_events,
        )
        rows = desk.engine.rows()
        assert restored.rows() == rows
        checker.check(desk, desk.follower, rows, update, {one.id for one in gone})
    assert all(checker.seen["storyline", action] for action in SIZES)
    assert max(event.size for event in desk.log) > 8


def test_the_python_api_edits_storylines(flood, vote):
    clusterer = Clusterer()
    clusterer.add([*chain(*flood, *vote)])
    named = [flood[0][0].id, vote[0][0].id]
    clusterer.edit({"id": "e", "action": "together", "documents": named, "level": "storyline"})
    assert [(one.size, one.edited) for one in clusterer.storylines()] == [(7, True)]
    assert [(one.level, one.status) for one in clusterer.edits()] == [("storyline", "standing")]
    clusterer.undo("e")
    assert [one.size for one in clusterer.storylines()] == [4, 3]


def test_a_refused_edit_leaves_nothing_that_a_restored_engine_would_lack():
    desk, old = Newsdesk(retention=timedelta(90)), episode("b", "x", 0, 0)
    episodes = [episode("a", "w", number, 36 + 3 * number, 1 + number) for number in range(9)]
    for documents in (old, *episodes[:4]):
        desk.trickle(documents)
    update = desk.edit("late", "together", old[0].id, episodes[0][0].id, level="storyline")
    assert [row.status for row in update.refused_edits] == ["refused"]
    restored = Engine(desk.engine.settings, rows=deepcopy(desk.engine.rows()))
    for documents in episodes[4:]:
        assert desk.feed(documents).storyline_events == restored.apply(documents).storyline_events
        assert desk.engine.rows() == restored.rows()


@pytest.mark.parametrize("level", ["story", "storyline"])
def test_a_name_stays_with_its_storyline_when_its_story_leaves(flood, vote, level):
    desk = Desk(flood, vote)
    desk.edit_storylines("name", "headline", flood[-1], text="The great flood")
    desk.take(latest := episode("b", "v", 9, 27, reports=5))
    action = "move" if level == "storyline" else "together"
    desk.edit("away", action, flood[-1][0].id, latest[0].id, level=level)
    assert desk.storyline_of(flood[-1][0]) == desk.storyline_of(vote[0][0])
    assert desk.shown(flood[0]).name == "The great flood" != desk.shown(vote[0]).name


def test_undoing_a_merge_of_storylines_gives_each_its_name_back(flood, vote):
    desk = Desk(flood, vote)
    desk.edit_storylines("name", "headline", vote[0], text="The vote")
    desk.edit_storylines("merge", "together", flood[0], vote[1])
    assert desk.shown(flood[0]).name == "The vote"
    desk.edit("merge")
    assert desk.shown(vote[0]).name == "The vote" != desk.shown(flood[0]).name
