"""Stories join into storylines, which outlive the window."""

import random
from datetime import timedelta
from itertools import chain

import msgspec
import pytest
from xxhash import xxh32_intdigest

from benchmarks.storylines import bcubed_f, cyclone
from clustering import Clusterer
from clustering.engine import Engine
from clustering.labelling.storyline_names import StoryLabels, label_storyline
from clustering.model.documents import Retraction
from clustering.recipe import Recipe
from clustering.storylines.table import merge_bins
from clustering.tracking import event_versions
from tests.clustering.affairs import Newsdesk, episode
from tests.clustering.newsroom import DAY, vocabulary
from tests.clustering.test_histories import copied


def affair(place, subject, days):
    return [episode(place, subject, number, day) for number, day in enumerate(days)]


def fed(*affairs, **settings):
    desk = Newsdesk(**settings)
    for documents in sorted(chain(*affairs), key=lambda reports: reports[0].published_at):
        desk.feed(documents)
    return desk


def test_both_names_and_other_words_must_agree():
    days = [0, 9, 18]
    affairs = [affair(*pair, days) for pair in ("af", "ae", "bf")]
    desk = fed(*affairs)
    assert len(desk.members) == 9
    storyline_ids = [desk.storylines_of(*one) for one in affairs]
    assert [len(ids) for ids in storyline_ids] == [1, 1, 1]
    assert len(set.union(*storyline_ids)) == 3


@pytest.mark.parametrize(("days_ago", "joins"), [(20, True), (1000, False)])
def test_an_archive_joins_only_a_storyline_that_would_have_waited_for_it(days_ago, joins):
    live = affair("a", "f", [0, 3, 6])
    archive = [episode("a", "f", 10 + number, number - days_ago) for number in range(3)]
    desk = fed(live)
    for reports in archive:
        desk.feed(reports)
    assert bool(desk.storylines_of(*live) & desk.storylines_of(*archive)) == joins


def test_a_story_after_months_of_silence_joins_its_storyline_and_a_single_story_does_not_wait():
    trial, lone = affair("a", "t", [0, 9, 18, 27, 120]), affair("b", "u", [0, 120])
    desk = fed(trial, lone, [episode(n, n, 0, day) for n, day in enumerate(range(30, 120, 5))])
    assert len(desk.storylines_of(*trial)) == 1
    assert len(desk.storylines_of(*lone)) == 2
    assert desk.follower.latest[desk.storyline_of(lone[0][0])].reason == "expired"


def test_a_storyline_has_the_names_and_keywords_that_its_stories_share():
    stories = [
        StoryLabels("a", 9, "Storm nears", "Cyclone Orla|Vessen", "orla warning landfall"),
        StoryLabels("b", 4, "Toll rises", "Orla|Cyclone Orla|Red Cross", "toll relief landfall"),
        StoryLabels("c", 1, "Aid comes", "Orla|Red Cross|Norway", "relief tents"),
    ]
    assert label_storyline(stories) == (
        "Storm nears",
        "Cyclone Orla|Red Cross",
        "landfall relief",
        ("a", "b"),
    )
    assert label_storyline([stories[2], stories[0]]) == (*stories[0][2:], ("a",))


def test_an_endless_affair_keeps_a_bounded_state_and_counts_all_its_articles():
    desk, sizes = Newsdesk(), []
    for number in range(150):
        desk.feed(episode("a", "w", number, 9 * number))
        rows = desk.engine.rows()
        sizes.append(len(rows.clusters) + len(rows.storylines))
    [row] = rows.storylines.values()
    assert (row.size, row.articles, len(row.past)) == (150, 300, 64)
    assert max(sizes[100:]) <= max(sizes[:50]) < 40
    for days in (8, 366, 45):
        desk.feed([], idle=days * DAY)
    assert not (desk.engine.rows().storylines or desk.engine.rows().clusters)


@pytest.mark.slow
def test_the_number_of_dormant_storylines_is_bounded():
    desk = Newsdesk()
    recipe = Recipe.of(desk.engine.settings)
    recipe = recipe._replace(
        storylines=recipe.storylines._replace(max_dormant=3, max_dormant_share=0)
    )
    desk.engine = Engine(desk.engine.settings, recipe=recipe)
    large = affair("a", "w", [0, 9, 18])
    for documents in [*large, *(episode(n, n, 0, 20 + n) for n in range(20))]:
        desk.feed(documents)
    assert desk.engine.sizes().dormant_storylines == 3
    assert desk.storylines_of(*large) <= desk.follower.open()


@pytest.mark.parametrize("days", [0, 10, 50])
def test_withdrawn_names_leave_a_storyline_however_old_they_are(days):
    wrong = affair("a", "w", [0, 9, 18])
    desk = fed(wrong)
    desk.feed([], idle=days * DAY)
    [name], [id_] = vocabulary("names a", 1), desk.storylines_of(*wrong)
    assert name in desk.follower.latest[id_].name.lower()
    for _ in range(2):  # The second time, what the first has left must be gone already.
        desk.feed([Retraction(document.id) for documents in wrong for document in documents])
        rows = desk.engine.rows()
        said = [rows.clusters, rows.storylines, desk.follower.latest[id_]]
        assert name.encode() not in msgspec.msgpack.encode(said).lower()
        assert not any(row.centroid for row in rows.clusters.values())


def test_no_centroid_keeps_the_hash_of_a_word_that_only_a_withdrawn_article_had():
    reports, desk = episode("a", "w", 0, 0, reports=4), Newsdesk()
    for number, report in enumerate(reports):
        report.text += f" zq{'bcdfghjk'[number]}x" * 200
    desk.feed(reports)
    assert len(desk.members) == 1

    def held():
        centroids = b"".join(
            row.centroid.ljust(128, b"\0") for row in desk.engine.rows().clusters.values()
        )
        keys = {term >> 9 for term in memoryview(centroids).cast("i")}
        marks = (xxh32_intdigest(f"zq{letter}x".encode()) for letter in "bcdfghjk")
        return {number for number, mark in enumerate(marks) if mark & (1 << 22) - 1 in keys}

    assert held()
    for number, report in enumerate(reports):
        desk.feed([Retraction(report.id)])
        assert min(held(), default=8) > number


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_a_restored_engine_makes_the_same_storylines_through_merges_and_withdrawals(seed):
    rng, desk = random.Random(seed), Newsdesk(retention=timedelta(seed * 4), min_size=1 + seed % 2)
    sent, day = [], 0.0
    for number in range(80):
        day += rng.choice([0.5, 3, 9])
        records = []
        for _ in range(rng.randint(1, 3)):
            pair, other = rng.choices(["af", "ae", "bf", "cg", "dg", (number, number)], k=2)
            reports = episode(*pair, f"{number}.{len(records)}", day, rng.randint(1, 3))
            if rng.random() < 0.3:
                reports[0].text += " " + episode(*other, number, day)[0].text
            records += reports
        records += [Retraction(one.id) for one in sent[-40:] if rng.random() < 0.03]
        sent += records
        restored = Engine(desk.engine.settings, rows=copied(desk.engine.rows()))
        repeated, update = restored.apply(records), desk.feed(records)
        assert (repeated.events, repeated.storyline_events) == (
            update.events,
            update.storyline_events,
        )
        assert restored.rows() == desk.engine.rows()
    assert {event.type for event in desk.log} >= {"created", "updated", "closed"}
    assert max(event.size for event in desk.log) > 8


def test_a_large_change_takes_several_versions(monkeypatch):
    documents = [*chain(*affair("a", "w", range(0, 45, 9)))]
    [whole] = Newsdesk().feed(documents).storyline_events
    monkeypatch.setattr(event_versions, "_SURE_TO_FIT", 2)
    monkeypatch.setattr(event_versions, "MAX_EVENT_BYTES", len(msgspec.json.encode(whole)) - 1)
    assert [event.size for event in Newsdesk().feed(documents).storyline_events] == [2, 5]


def test_the_past_merges_its_closest_bins():
    past = merge_bins([*((100 * n, 1) for n in range(64)), (510, 2)])
    assert (len(past), past[5], past[6]) == (64, (500, 3), (600, 1))


def test_the_python_api_has_a_frame_of_storylines():
    clusterer, flood = Clusterer(), affair("a", "f", [0, 9, 18])
    clusterer.add([*chain(*flood), *episode("b", "e", 0, 3)])
    large, lone = clusterer.storylines()
    stories = {story.cluster_id: story for story in clusterer.stories()}
    assert (large.size, large.articles, lone.name) == (3, 6, stories[lone.stories[0]].headline)
    assert [stories[id_].lead[:5] for id_ in large.stories] == ["a-f-0", "a-f-1", "a-f-2"]
    assert {stories[id_].storyline_id for id_ in large.stories} == {large.storyline_id}
    assert clusterer.storylines().to_pandas()["articles"].tolist() == [6, 2]


def test_the_python_api_renames_a_closed_storyline_whose_article_is_withdrawn():
    clusterer, [report] = Clusterer(), episode("a", "w", 0, 0, reports=1)
    clusterer.add([report, *episode("a", "w", 0, 0)[1:]])
    for day in (20, 40, 60):
        clusterer.add(episode(day, day, 0, day, reports=5))
    [closed] = [one for one in clusterer.storylines() if one.articles == 2]
    lead = next(one for one in clusterer.stories() if one.cluster_id in closed.stories).lead
    clusterer.retract(lead)
    assert closed.status == "closed"
    assert closed.name not in [one.name for one in clusterer.storylines()]


@pytest.mark.parametrize(
    ("name", "least"), [("storylines/timeline17", 0.75), ("stories/wiki_2025", 0.55)]
)
def test_quality(data_dir, name, least):
    assert bcubed_f(name)[0] >= least


def test_a_cyclone_is_one_storyline_and_its_country_is_none(data_dir):
    share, storyline = cyclone()
    assert share >= 0.8
    assert storyline.articles < 500
