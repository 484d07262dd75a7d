import pytest

from benchmarks.quality import EVENTS, briefings, score
from benchmarks.rig import labelled, partly_labelled, reuters
from benchmarks.wires import reuters_companies
from clustering.engine import Engine
from clustering.measures import pairwise
from clustering.model.settings import EngineSettings

pytestmark = pytest.mark.usefixtures("data_dir")


def test_stories_are_right_and_stable_at_any_batch_size():
    sets = [labelled(f"stories/{name}") for name in EVENTS]
    small, moved = zip(*(score(*each, "news", 10) for each in sets), strict=True)
    large = [score(*each, "news", 1000)[0] for each in sets]
    assert sum(small) / len(sets) >= 0.89
    assert abs(sum(small) - sum(large)) / len(sets) <= 0.015
    assert max(moved) <= 0.05


def test_the_developments_of_an_affair_stay_apart_on_a_whole_wire():
    assert score(*partly_labelled("wire/rss_2026"), "news", 1000)[0] >= 0.88


def test_companies_stay_apart_on_a_whole_wire():
    assert score(*reuters_companies(), "news", 1000)[0] >= 0.945


@pytest.mark.parametrize(("is_first", "least"), [(False, 0.85), (True, 0.6)])
def test_a_briefing_lands_in_both_stories_and_leaves_them_apart(is_first, least):
    in_both, merged = briefings(*labelled("stories/ecbplus"), is_first=is_first)
    assert in_both >= least
    assert merged <= 0.05


def test_the_paper_profile_reaches_the_papers_figure():
    documents, labels = reuters("Reu-Te")
    engine = Engine(EngineSettings.for_profile("paper"))
    for start in range(0, len(documents), 1000):
        engine.apply(documents[start : start + 1000])
    articles = engine.rows().articles
    assert pairwise([articles[d.id].clusters for d in documents], labels).f >= 0.64
