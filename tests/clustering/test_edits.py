"""Each edit, its undoing, and what it takes for one to go on holding. All the news is fictional."""

import random
from datetime import timedelta

import msgspec
import pytest
from msgspec.structs import replace

from clustering import Clusterer
from clustering.decoding.bad_records import BadRecord
from clustering.decoding.edit_records import decode_edit
from clustering.model.documents import Retraction
from clustering.model.edits import Edit, Submission
from tests.clustering.newsroom import DAY, Desk, article, articles, ids, report, vocabulary


def look_alike(side, number, day=0.0):
    """Two look-alike events, which the engine takes for one story."""
    rng = random.Random(f"{side} {number}")
    words = rng.sample(vocabulary("both", 14), 13) + rng.sample(vocabulary(side, 8), 6)
    words += vocabulary(f"{side} {number}", 3)
    return article(side, number, day, text=" ".join(rng.sample(words, len(words))))


def twins(numbers, day=0.0):
    return [[look_alike(side, number, day) for number in numbers] for side in ("east", "west")]


def statuses(desk):
    return {row.edit.id: row.status for row in desk.engine.edits()}


def headline_of(desk, id_):
    [story] = desk.stories_of(id_)
    return desk.latest[story].headline


@pytest.fixture
def desk():
    """It has the stories `fire` and `vote`, of five articles each."""
    desk = Desk(window=timedelta(2), retention=timedelta(3))
    desk.feed(articles("fire", 5) + articles("vote", 5))
    return desk


@pytest.fixture
def confused():
    desk, (east, west) = Desk(window=timedelta(2), retention=timedelta(3)), twins(range(6))
    desk.feed(east + west)
    assert desk.stories() == ids(east + west)
    return desk


def test_together_merges_and_later_reports_of_either_part_join(desk):
    events = desk.edit("e", "together", "fire0", "vote0").events
    assert sorted((event.type, event.edited) for event in events) == [
        ("merged", False),
        ("updated", True),
    ]
    later = [article(topic, n, n / 8) for n in range(5, 70) for topic in ("fire", "vote")]
    desk.trickle(later)
    assert "fire0" not in desk.engine.rows().articles
    assert desk.stories() == ids(articles("fire", 70) + articles("vote", 70))


def test_undoing_together_parts_the_stories_again(desk):
    desk.edit("e", "together", "fire0", "vote0")
    desk.feed([article("fire", 5), article("vote", 5)])
    events = desk.edit("e").events
    assert desk.stories() == ids(articles("fire", 6), articles("vote", 6))
    assert not any(event.edited for event in events)


def test_apart_divides_and_later_reports_go_to_the_closer_side(confused):
    events = confused.edit("e", "apart", "east2", "west3").events
    assert {event.type: bool(event.split_from) for event in events} == {
        "created": True,
        "updated": False,
    }
    for number in range(6, 70):
        confused.trickle([one for [one] in twins([number], number / 8)])
    assert "east2" not in confused.engine.rows().articles
    assert confused.stories() == ids(*twins(range(70)))


def test_undoing_apart_joins_the_sides_again(confused):
    confused.edit("e", "apart", "east2", "west3")
    confused.edit("e")
    assert len(confused.stories()) == 1


def test_apart_takes_expired_members_to_their_sides(confused):
    for number in range(6, 12):
        confused.feed([one for [one] in twins([number], number / 4)])
    assert confused.engine.rows().articles["east2"].vertex is None
    titled = [
        replace(one, title=f"{one.id[:4]} bank floods") for s in twins(range(12)) for one in s
    ]
    known = confused.engine.rows().articles
    dates = {id_: confused.members[row.clusters[0]][id_].published_at for id_, row in known.items()}
    confused.feed([replace(one, published_at=dates[one.id]) for one in titled])
    confused.edit("e", "apart", "east2", "west3")
    assert confused.stories() == ids(*twins(range(12)))


def test_a_moved_article_goes_alone_stays_and_draws_nothing_after_it(desk):
    desk.edit("e", "move", "fire0", "vote0")
    desk.trickle([article(topic, n) for n in range(5, 30) for topic in ("fire", "vote")])
    fire, vote = articles("fire", 30), articles("vote", 30)
    assert desk.stories() == ids(fire[1:], [fire[0], *vote])
    desk.edit("e")
    assert desk.stories() == ids(fire, vote)


def test_detached_articles_make_a_story_of_exactly_them(desk):
    desk.edit("e", "detach", "fire1", "fire3")
    fire = articles("fire", 5)
    assert desk.stories() == ids(fire[::2], fire[1::2], articles("vote", 5))
    desk.edit("e")
    assert desk.stories() == ids(fire, articles("vote", 5))


@pytest.mark.parametrize("mover", ["fire0", "copy"])
def test_one_of_two_reprints_moves_without_the_other(desk, mover):
    desk.feed([replace(article("fire", 0), id="copy")])
    desk.edit("e", "move", mover, "vote0")
    assert desk.stories_of(mover) == desk.stories_of("vote0")
    assert desk.stories_of(({"fire0", "copy"} - {mover}).pop()) == desk.stories_of("fire1")


def test_a_revision_that_copies_an_article_set_apart_from_it_stays_apart(desk):
    desk.edit("e", "apart", "fire0", "vote0")
    desk.feed([article("fire", 0, text=report("vote", 0))])
    assert desk.stories() == ids(articles("fire", 5), articles("vote", 5))


def test_a_roundup_that_is_set_apart_from_one_story_keeps_the_other(desk):
    desk.feed([article("digest", 0, text=f"{report('fire', 0)}. {report('vote', 0)}")])
    assert len(desk.stories_of("digest0")) == 2
    desk.edit("e", "apart", "digest0", "fire1")
    assert desk.stories() == ids(articles("fire", 5), [*articles("vote", 5), article("digest", 0)])


def test_a_story_that_has_ended_can_join_an_open_one_but_not_change_by_itself(desk):
    desk.feed([], idle=3 * DAY)
    desk.feed([article("quake", 0, 3)])
    [refused] = desk.edit("h", "headline", "vote0", text="Too late").refused_edits
    assert "ended" in refused.reason
    desk.edit("e", "together", "fire0", "quake0")
    assert desk.stories() == ids([*articles("fire", 5), article("quake", 0)])


def test_a_headline_outlasts_its_article_and_moves_no_member(desk):
    automatic = headline_of(desk, "fire0")
    desk.edit("first", "headline", "fire0", text="Mill <b>burns</b>")
    desk.edit("second", "headline", "fire1", text="Mill saved")
    assert headline_of(desk, "fire0") == "Mill saved"
    desk.edit("second")
    desk.edit("first")
    assert headline_of(desk, "fire0") == automatic
    desk.edit("first", "headline", "fire0", text="Mill <b>burns</b>")
    desk.trickle([article("fire", n, n / 8) for n in range(5, 70)])
    assert "fire0" not in desk.engine.rows().articles
    assert headline_of(desk, "fire69") == "Mill <b>burns</b>"


def test_the_later_edit_wins_and_its_undoing_restores_the_earlier(desk):
    desk.edit("join", "together", "fire0", "vote0")
    desk.edit("part", "apart", "fire0", "vote0")
    assert statuses(desk) == {"join": "overridden", "part": "standing"}
    assert desk.stories() == ids(articles("fire", 5), articles("vote", 5))
    desk.edit("again", "together", "fire1", "vote1")
    assert statuses(desk) == {"join": "overridden", "part": "overridden", "again": "standing"}
    desk.edit("again")
    assert len(desk.stories()) == 2
    desk.edit("part")
    assert (statuses(desk), len(desk.stories())) == ({"join": "standing"}, 1)


def test_an_edit_that_waited_yields_to_a_later_one(desk):
    desk.edit("early", "move", "fire0", "vote9")
    desk.edit("late", "apart", "fire0", "vote1")
    desk.feed([article("vote", 9)])
    assert statuses(desk) == {"early": "overridden", "late": "standing"}


def test_an_edit_waits_for_its_article_but_not_for_ever(desk):
    desk.edit("comes", "together", "fire0", "quake0", now=1000)
    desk.edit("never", "together", "fire0", "nobody", now=1000)
    desk.feed([article("quake", 0, published_at=None)], now=1500, give_up_before=1000)
    assert statuses(desk) == {"comes": "standing", "never": "waiting"}
    assert desk.engine.has_overdue_edits(1001)
    [refused] = desk.feed([], now=2000, give_up_before=1001).refused_edits
    assert (refused.edit.id, refused.reason) == ("never", "no article has the id 'nobody'")
    desk.feed([], now=3000, give_up_before=2001)
    assert statuses(desk) == {"comes": "standing"}


def test_an_edit_sent_twice_takes_effect_once(desk):
    desk.edit("e", "move", "fire0", "vote0")
    update = desk.edit("e", "move", "fire0", "vote0")
    assert (update.events, update.rows.edits) == ([], {})


def test_a_retracted_article_leaves_every_edit_and_the_stories_stay_as_they_were_shaped(desk):
    desk.edit("join", "together", "fire0", "vote0")
    desk.edit("title", "headline", "fire0", text="A secret")
    desk.edit("waits", "apart", "fire0", "nobody")
    update = desk.feed([Retraction("fire0")])
    assert set(update.spent_edits) == {"join", "title", "waits"}
    stored = msgspec.msgpack.encode(desk.engine.rows())
    assert b"fire0" not in stored
    assert b"secret" not in stored
    assert len(desk.stories()) == 1


def test_an_edit_is_dropped_with_its_stories(desk):
    desk.edit("e", "apart", "fire0", "vote0")
    desk.feed([], idle=3 * DAY)
    assert desk.feed([], idle=4 * DAY).spent_edits == ["e"]
    assert desk.engine.rows().edits == {}


def test_an_archive_in_one_batch_is_edited_as_it_goes():
    desk = Desk(window=timedelta(2))
    news = [article(topic, n, n / 2) for n in range(20) for topic in ("fire", "vote")]
    desk.feed(news, edits=[Submission("e", Edit("e", "together", ("fire1", "vote2")))])
    assert {frozenset(desk.stories_of(one.id)) for one in news} == {
        frozenset(desk.stories_of("fire0"))
    }


@pytest.mark.parametrize(
    ("record", "words"),
    [
        (b"[1]", "JSON object"),
        (b'{"id": "\xff"}', "JSON object"),
        (b'{"id": "e", "action": ["apart"], "documents": ["a", "b"]}', "action must be"),
        (b'{"id": "e", "action": "apart", "documents": "ab"}', "must be a list"),
        (
            b'{"id": "e", "action": "apart", "documents": ["a", "a"]}',
            "1,000 different articles, not 1",
        ),
        (b'{"id": "e", "action": "move", "documents": ["a", ""]}', "between 1 and"),
        (b'{"id": "e", "action": "headline", "documents": ["a"], "text": " "}', "needs a text"),
        (b'{"action": "together", "documents": ["a", "b"]}', "id must be"),
        (b" " * 200_000, "bytes at most"),
    ],
    ids=range(9),
)
def test_a_malformed_edit_is_refused_in_plain_words(record, words):
    with pytest.raises(BadRecord, match=words):
        decode_edit(record)


def test_ids_may_be_numbers_and_a_headline_is_one_line_of_text():
    record = b'{"action": "headline", "documents": [7], "text": "<i>A\\n\\u001bB</i>"}'
    assert decode_edit(record, key="e") == Edit("e", "headline", ("7",), "<i>A B</i>")


def test_the_python_api_edits_lists_and_undoes():
    clusterer = Clusterer()
    clusterer.add(articles("fire", 3) + articles("vote", 3))
    clusterer.edit({"action": "together", "documents": ["fire0", "vote0"], "by": "night desk"})
    [story], [edit] = clusterer.stories(), clusterer.edits()
    assert (story.edited, edit.status, edit.stories) == (True, "standing", [story.cluster_id])
    with pytest.raises(ValueError, match="apart takes 2"):
        clusterer.edit({"action": "apart", "documents": ["fire0"]})
    clusterer.undo(edit.id)
    assert [story.size for story in clusterer.stories()] == [3, 3]


def test_an_event_that_began_inside_a_shaped_story_can_leave_it(desk):
    desk.feed(articles("quake", 2))
    desk.edit("shapes", "together", "fire0", "vote0")
    desk.edit("astray", "together", "fire0", "quake0")
    desk.feed([Retraction("quake0")])
    desk.edit("astray")
    desk.trickle([article("quake", number) for number in range(2, 20)])
    fire_and_vote = articles("fire", 5) + articles("vote", 5)
    assert desk.stories() == ids(fire_and_vote, articles("quake", 20)[1:])


def test_two_events_that_unrelated_edits_name_can_part(desk):
    desk.feed(articles("quake", 3))
    desk.edit("astray", "together", "fire0", "quake0")
    desk.edit("one", "apart", "fire1", "vote0")
    desk.edit("other", "apart", "quake1", "vote1")
    desk.feed([Retraction("quake0")])
    desk.edit("astray")
    desk.trickle([article("quake", number) for number in range(3, 20)])
    assert desk.stories() == ids(
        articles("fire", 5), articles("vote", 5), articles("quake", 20)[1:]
    )


@pytest.mark.parametrize("order", [("join", "part"), ("part", "join")])
def test_a_together_that_waited_leaves_a_division_standing(desk, order):
    edits = {"join": ("together", "fire1", "vote7"), "part": ("apart", "fire0", "vote0")}
    for id_ in order:
        desk.edit(id_, *edits[id_])
    desk.feed([late := article("vote", 7)])
    assert {row.status for row in desk.engine.edits()} == {"standing"}
    assert desk.stories() == ids([*articles("fire", 5), late], articles("vote", 5))
