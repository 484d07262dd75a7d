"""Undoing an edit gives back what was there. All the news is fictional, but for the wire's."""

from collections import Counter
from datetime import timedelta

import pytest
from msgspec.structs import replace

from benchmarks import corrections
from benchmarks.rig import partly_labelled
from clustering.engine import Engine
from clustering.model.chronicle import Chronicle
from clustering.model.documents import Retraction
from clustering.model.edits import Edit, Submission
from tests.clustering.newsroom import DAY, Desk, article, articles, ids, report
from tests.clustering.test_edited_histories import SIZES, RandomEditor
from tests.clustering.test_edits import headline_of, statuses, twins
from tests.clustering.test_histories import History, copied, settings_of


@pytest.fixture
def desk():
    desk = Desk(window=timedelta(2), retention=timedelta(9))
    desk.feed(articles("fire", 5) + articles("vote", 3))
    return desk


def undone(desk, id_):
    return desk.engine.rows().edits[id_]


def as_seen(stories, before, closed):
    """A storyline that has closed takes no story back, so its stories are compared one by one."""
    loose = {one.id for story in before if story.storyline_id in closed for one in story.members}
    return corrections.as_seen(
        replace(story, storyline_id=story.cluster_id)
        if loose.issuperset(one.id for one in story.members)
        else story
        for story in stories
    )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("window", [2, 7])
def test_any_edit_that_is_undone_at_once_leaves_all_as_it_was(window, seed):
    settings = settings_of("news", window=timedelta(window), retention=timedelta(400))
    history, engine, chronicle = History(f"undo {seed}", "news"), Engine(settings), Chronicle()
    editor, tried = RandomEditor(seed, settings, ["story", "story", "storyline"]), Counter()

    def apply(*arguments, **more):
        update = engine.apply(*arguments, **more)
        chronicle.fold(update.events, update.storyline_events)
        return update

    for turn in range(30):
        records, idle = history.batch(10)
        apply(records, None, idle)
        for _ in range(3):
            before = chronicle.stories()
            made = replace(editor.new_edit(history, engine.rows()).edit, id="tried")
            tried[made.action] += bool(apply([], edits=[Submission("tried", made)]).events)
            if turn % 3 == 0:
                engine = Engine(settings, rows=copied(engine.rows()))
            apply([], edits=[Submission("tried", None)])
            closed = {one.storyline_id for one in chronicle.storylines() if one.status == "closed"}
            after = chronicle.stories()
            assert as_seen(after, before, closed) == as_seen(before, before, closed), made
        if turn % 2 and (kept := editor.new_edit(history, engine.rows())).edit.level == "story":
            apply([], edits=[kept], give_up_before=1)
    assert all(tried[action] for action in SIZES)


def test_on_a_real_wire_merges_are_undone_exactly_and_events_are_divided(data_dir):
    documents, labels = partly_labelled(corrections.WIRE)
    desk = corrections.Desk(documents)
    assert corrections.undone_merges(desk) == 0
    right, named = zip(*corrections.divisions(desk, documents, labels), strict=True)
    assert len(named) > 50
    assert sum(right) >= 0.9 * sum(named)


def test_a_restored_story_has_its_old_members_and_its_share_of_the_new():
    desk, (east, west) = Desk(), twins(range(9))
    desk.feed(east[:6] + west[:6])
    desk.edit("odd", "detach", "east0", "west0", "west1", "west2", "west3")
    before = desk.stories()
    desk.edit("merge", "together", "east1", "west0")
    desk.feed([article("quake", 0)])
    desk.edit("merge")
    assert desk.stories() == sorted([*before, ["quake0"]])


def test_the_old_id_leads_to_the_restored_story_which_has_its_own_headline(desk):
    [old], automatic = desk.stories_of("vote0"), headline_of(desk, "fire0")
    desk.edit("title", "headline", "vote1", text="Count begins")
    desk.edit("merge", "together", "fire0", "vote0")
    assert headline_of(desk, "fire0") == "Count begins"
    desk.edit("merge")
    assert {desk.engine.rows().clusters[old].restored_as} == desk.stories_of("vote0")
    assert [headline_of(desk, id_) for id_ in ("fire0", "vote0")] == [automatic, "Count begins"]


def test_a_detached_article_goes_back_though_its_story_has_merged(desk):
    desk.feed([article("fire", n) for n in range(5, 8)])
    desk.edit("first", "detach", "fire1")
    desk.edit("second", "detach", "fire2")
    desk.trickle(article("fire", n, text=f"{report('fire', 1)} {report('fire', 2)}") for n in [8])
    desk.edit("join", "together", "fire1", "fire2")
    desk.edit("first")
    assert "another edit holds them" in undone(desk, "first").reason
    desk.edit("join")
    desk.edit("second")
    assert desk.stories_of("fire2") == desk.stories_of("fire0") != desk.stories_of("fire1")
    assert undone(desk, "second").reason is None


def test_a_story_of_expired_articles_has_a_headline_and_a_lead(desk):
    desk.trickle(article("fire", n, n / 4) for n in range(5, 16))
    assert desk.engine.rows().articles["fire1"].vertex is None
    update = desk.edit("e", "detach", "fire1")
    [story] = desk.stories_of("fire1")
    assert desk.latest[story].lead == "fire1"
    assert desk.latest[story].headline
    assert all(event.name for event in update.storyline_events)


def test_undoing_a_move_restores_a_story_that_has_closed(desk):
    desk.edit("e", "move", "vote0", "fire0")
    desk.trickle(article("fire", n, n / 4) for n in range(5, 16))
    desk.edit("e")
    [story] = desk.stories_of("vote0")
    assert sorted(desk.members[story]) == ["vote0", "vote1", "vote2"]
    assert desk.latest[story].headline == desk.members[story][desk.latest[story].lead].title


def test_a_headline_stays_with_its_story_when_its_article_moves(desk):
    other = headline_of(desk, "vote0")
    desk.edit("title", "headline", "fire1", text="Mill burns")
    desk.edit("away", "move", "fire1", "vote0")
    assert headline_of(desk, "fire0") == "Mill burns"
    assert headline_of(desk, "vote0") in (other, desk.members["story-2"]["fire1"].title)


def test_an_article_moves_with_its_reprints_in_one_edit(desk):
    copies = [replace(article("fire", 0), id=f"copy{n}") for n in range(10)]
    desk.feed(copies)
    desk.edit("e", "move", "fire0", *(copy.id for copy in copies), "vote0")
    [story] = desk.stories_of("vote0")
    assert {desk.members[story][copy.id].reprint_of for copy in copies} == {"fire0"}
    assert statuses(desk) == {"e": "standing"}


def test_several_articles_can_be_named_on_each_side():
    desk, (east, west) = Desk(), twins(range(6))
    desk.feed(east + west)
    edit = Edit("e", "apart", ("east0", "east1", "west5", "west0", "west1"), split_at=3)
    desk.feed([], edits=[Submission("e", edit)])
    assert desk.stories() == ids([*east, west[5]], west[:5])


def test_an_undone_edit_says_who_undid_it_and_keeps_nothing_erased(desk):
    desk.edit("title", "headline", "vote0", text="A secret")
    desk.edit("merge", "together", "fire0", "vote1")
    desk.feed([], edits=[Submission(id_, None, 7, by="Day desk") for id_ in ("merge", "title")])
    desk.feed([Retraction("vote1")])
    state = undone(desk, "merge").state()
    assert (state.status, state.undone_by, state.documents) == ("undone", "Day desk", ["fire0"])
    assert not desk.engine.edits()
    assert not any(word in str(desk.engine.rows()) for word in ("secret", "vote1"))
    for _ in range(2):
        desk.feed([], idle=10 * DAY)
    assert not desk.engine.rows().edits


def test_an_ended_story_is_not_reopened_where_that_would_break_another_edit():
    desk = Desk(window=timedelta(2), retention=timedelta(3))
    desk.feed(articles("fire", 4) + articles("vote", 4))
    digest = article("digest", 0, 1.6, text=f"{report('fire', 9)}. {report('vote', 9)}.")
    desk.trickle([article("fire", 4, 1.5), digest])
    assert len(desk.stories_of("digest0")) == 2
    desk.edit("link", "together", "fire0", "fire4")
    desk.edit("move", "move", "digest0", "vote0")
    desk.trickle(article("vote", 10 + step, 2 + step / 4) for step in range(17))
    assert {"fire0", "fire4"} & desk.engine.rows().articles.keys() == {"fire4"}

    desk.edit("move")
    assert desk.engine.rows().edits["link"].status == "standing"
    assert desk.stories_of("fire4") == desk.stories_of("fire0")
