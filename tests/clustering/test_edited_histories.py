"""Whatever happens to a stream and its edits, each edit holds until a later one contradicts it."""

import random
from collections import Counter
from datetime import timedelta
from graphlib import TopologicalSorter
from itertools import chain

import msgspec
import pytest

from clustering.model.edits import Edit, Submission
from tests.clustering.newsroom import DAY
from tests.clustering.test_histories import LIMITS, live_through, settings_of

pytestmark = pytest.mark.slow

BRIEF_MEMORY = {"window": timedelta(2), "retention": timedelta(1)}
SIZES = {
    "together": [2, 2, 3],
    "apart": [2, 2, 3],
    "move": [2, 2, 3],
    "detach": [1, 3],
    "headline": [1],
}


def is_yet_to_be_applied(row):
    """An edit of storylines also waits for its stories to be published."""
    return row.status == "waiting" or (row.edit.level == "storyline" and not row.origins)


def are_as_asked(edit, by_article):
    """`by_article` lists each article's story or storyline, if it has one."""
    if edit.action != "apart":
        return len({*chain.from_iterable(by_article)}) <= 1
    at = edit.split_at or 1
    return {*chain.from_iterable(by_article[:at])}.isdisjoint(chain.from_iterable(by_article[at:]))


class RandomEditor:
    """Edits at random, and judges by what a subscriber sees."""

    def __init__(self, seed, settings, levels=("story",)):
        self.levels = levels
        self.rng, self.is_all_published = random.Random(f"edits {seed}"), settings.min_size == 1
        self.made, self.before, self.seen, self.published = 0, {}, Counter(), set()

    def edits(self, history, stored, now):
        self.sent = [
            self._submission(history, stored) for _ in range(self.rng.choice([0, 0, 1, 4]))
        ]
        return {"edits": self.sent, "give_up_before": now and now - DAY}

    def _submission(self, history, stored):
        rng = self.rng
        undoable = [id_ for id_, row in stored.edits.items() if row.status != "undone"]
        if undoable and rng.random() < 0.25:
            return Submission(rng.choice(sorted(undoable)[-12:]), None)
        return self.new_edit(history, stored)

    def new_edit(self, history, stored):
        rng = self.rng
        self.made += 1
        name = f"e{rng.randint(1, self.made) if rng.random() < 0.05 else self.made:04}"
        pool = [*history.sent, f"d{history.count + 2}"][-rng.choice([6, 20, 80]) :]
        if stored.articles and rng.random() < 0.4:
            story = rng.choice([*stored.articles.values()][-40:]).clusters[0]
            pool = [row.id for row in stored.articles.values() if story in row.clusters]
        if stored.edits and rng.random() < 0.3:
            recent = [stored.edits[id_].edit for id_ in sorted(stored.edits)[-3:]]
            pool = sorted({id_ for edit in recent for id_ in edit.documents if id_})
        action = rng.choice([*SIZES])
        size = rng.choice(SIZES[action])
        documents = rng.sample(pool if len(pool) >= size else ["d1", "d2", "d3"], size)
        text = f"Headline {self.made}" if action == "headline" else None
        level = rng.choice(self.levels) if len(self.levels) > 1 else self.levels[0]
        split_at = rng.choice([1, 2]) if (action, size) == ("apart", 3) else None
        return Submission(name, Edit(name, action, tuple(documents), text, None, level, split_at))

    def check(self, subscriber, follower, stored, update, retracted):
        assert not any(
            f'"{id_}"'.encode() in msgspec.json.encode(stored.edits)
            for id_ in retracted & {gone for event in update.events for gone in event.withdrawn}
        )
        for row in stored.edits.values():
            self.seen[row.edit.action, row.status] += 1
            if row.status == "standing" and row.edit.level == "story":
                self._check_holds(subscriber, stored, row)
            elif row.status == "standing":
                self._check_storylines(follower, stored, row)
        self._check_labels(follower, stored)
        self._check_links(stored)
        self._check_still_standing(subscriber, stored, retracted)
        self.before = dict(stored.edits)
        self.published = {id_ for id_, row in stored.clusters.items() if row.version}

    def _check_holds(self, subscriber, stored, row):
        edit, stories = row.edit, []
        for id_, story in zip(edit.documents, row.stories, strict=True):
            if edit.action == "headline":
                pass  # It belongs to its story, wherever the article goes.
            elif self.is_all_published and id_ in stored.articles:
                assert {story} == subscriber.stories_of(id_), row
            elif id_ in stored.articles:
                name = stored.articles[id_].clusters[0]
                while stored.clusters[name].into:
                    name = stored.clusters[name].into
                assert name == story, row
            elif id_ and self.is_all_published:
                self.seen["forgotten article"] += 1
                assert story in subscriber.stories_of(id_), row
            stories += [story] * bool(story)
        assert are_as_asked(edit, [[story] * bool(story) for story in row.stories]), row
        for story in stories:
            if subscriber.status(story) == "open" and story in subscriber.latest:
                assert subscriber.latest[story].edited
                assert edit.text in (None, subscriber.latest[story].headline)

    def _check_storylines(self, follower, stored, row):
        """A story that is unpublished or empty is in none, and a closed one cannot follow."""
        edit, by_article = row.edit, []
        for id_, story in zip(edit.documents, row.stories, strict=True):
            if id_ in stored.articles and edit.action != "headline":
                name = stored.articles[id_].clusters[0]
                while stored.clusters[name].into:
                    name = stored.clusters[name].into
                assert name == story, row
            by_article.append([name for name in follower.open() if story in follower.members[name]])
        storyline_ids = [*chain.from_iterable(by_article)]
        self.seen["storyline", edit.action] += len(storyline_ids) == len(edit.documents)
        assert are_as_asked(edit, by_article), row
        for storyline in storyline_ids:
            assert follower.latest[storyline].edited, row
            assert edit.text in (None, follower.latest[storyline].name), row

    def _check_labels(self, follower, stored):
        """No storyline keeps the mark or the name of an edit that has gone."""
        for name in follower.open():
            rows = [
                row
                for row in stored.edits.values()
                if (row.edit.level, row.status) == ("storyline", "standing")
                and not follower.members[name].keys().isdisjoint(row.shapes)
            ]
            assert follower.latest[name].edited == bool(rows)
            assert stored.storylines[name].retitled == any(row.edit.text for row in rows)

    def _check_links(self, stored):
        """A link to a merged or restored story never leads round in a circle."""
        for row in stored.clusters.values():
            assert not (row.following and row.status == "open"), row
        links = {id_: [row.following] for id_, row in stored.clusters.items() if row.following}
        TopologicalSorter(links).prepare()

    def _check_still_standing(self, subscriber, stored, retracted):
        """An edit stops standing only by another's doing, or with what it names."""
        touched = {one.id for one in self.sent}
        for id_, was in self.before.items():
            now = stored.edits.get(id_)
            if was.status != "standing" or id_ in touched or (now and now.status == "standing"):
                continue
            if now is None:
                is_erased = not retracted.isdisjoint(was.edit.documents)
                stories = was.stories
                if self.is_all_published and was.edit.action != "headline":
                    # It follows its articles, which may have moved to a story that ended at once.
                    stories = set().union(*map(subscriber.stories_of, was.edit.documents))
                assert is_erased or not any(
                    story in stored.clusters and stored.clusters[story].status == "open"
                    for story in stories
                ), was
            elif was.edit.action != "headline":
                assert now.status == "overridden"
                is_pending = any(map(is_yet_to_be_applied, self.before.values()))
                assert touched or is_pending or self._has_reached_a_story(stored, now.overridden_by)

    def _has_reached_a_story(self, stored, id_):
        """Under `min_size`, an edit of storylines takes effect on a story once it is published."""
        was = self.before.get(id_)
        if self.is_all_published or not was or was.edit.level != "storyline":
            return False
        unpublished = {*filter(None, was.stories)} - self.published
        return any(stored.clusters[story].version for story in unpublished & stored.clusters.keys())


def edited_life(profile, limits, seed, batches=60, most=10, levels=("story",)):
    settings = settings_of(profile, **limits)
    editor = RandomEditor(seed, settings, levels)
    _, departed = live_through(settings, f"edited {seed}", batches, most, editor=editor)
    return editor.seen, departed


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("profile", ["news", "semantic"])
def test_edits_hold_events_fold_and_a_restored_engine_agrees(profile, limits, seed):
    seen, _ = edited_life(profile, LIMITS[limits], f"{profile} {limits} {seed}")
    assert sum(seen[action, "standing"] for action in SIZES) > 20


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("levels", [["storyline"], ["story", "storyline"]], ids="+".join)
def test_edits_of_storylines_hold_events_fold_and_a_restored_engine_agrees(levels, limits, seed):
    seen, _ = edited_life("news", LIMITS[limits], f"{levels} {limits} {seed}", levels=levels)
    assert sum(seen["storyline", action] for action in SIZES) > 5


@pytest.mark.parametrize(
    ("limits", "seed"),
    [
        pytest.param("short memory", 10, id="stories merge under an overridden edit"),
        pytest.param("min size", 13, id="a story that two edits name is published"),
    ],
)
def test_an_edit_of_storylines_is_overridden_only_when_a_later_one_takes_effect(limits, seed):
    seen, _ = edited_life(
        "news", LIMITS[limits], f"['storyline'] {limits} {seed}", levels=["storyline"]
    )
    assert any(seen[action, "overridden"] for action in SIZES)


def test_constraints_follow_an_edited_story_that_gets_a_new_key_in_a_split():
    limits, levels = LIMITS["short memory"], ["story", "storyline"]
    seen, _ = edited_life("news", limits, "bounds", most=40, levels=levels)
    assert seen["detach", "standing"]


def test_edits_hold_past_forgetting_and_after_the_vertices_are_renumbered():
    seen, departed = edited_life("news", BRIEF_MEMORY, "long 1", batches=180, most=50)
    assert departed > 1500
    assert seen["forgotten article"] > 20
    assert all(seen[action, "standing"] for action in SIZES)
    assert all(seen[action, "overridden"] for action in SIZES)


RARE_HISTORIES = {
    "an undoing that leads a story to itself": (BRIEF_MEMORY, "f1025", 12, ["story"]),
    "an apart whose first story is forgotten": (LIMITS["cap"], "f2043", 5, ["story", "storyline"]),
    "an undoing beside a link to a forgotten article": (LIMITS["cap"], "f3102", 12, ["story"]),
}


@pytest.mark.parametrize("case", RARE_HISTORIES)
def test_edits_hold_in_histories_that_few_seeds_reach(case):
    limits, seed, most, levels = RARE_HISTORIES[case]
    seen, _ = edited_life("news", limits, seed, batches=100, most=most, levels=levels)
    assert seen["forgotten article"]


def test_under_the_paper_profile_only_headlines_stand():
    seen, _ = edited_life("paper", LIMITS["short memory"], "paper")
    assert {key[0] for key in seen if key[1] == "standing"} == {"headline"}
