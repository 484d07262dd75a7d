"""A series or a table is routine, and news that runs for days is not. All of it is fictional."""

import random
from datetime import timedelta

import pytest

from clustering.model.documents import Document
from clustering.model.table import Table
from tests.clustering.newsroom import START, Desk, article, report, vocabulary

FORMS = {
    "en": "Exchange rates today. The Holm central bank quoted the crown at {} to buy and {} to "
    "sell, and the florin at {}, in morning trade at the Dunmere bourse.",
    "es": "Previsión del tiempo en Holm. Cielos nubosos con chubascos dispersos, máximas de {} "
    "grados, mínimas de {} y viento del oeste de {} kilómetros por hora.",
}


def bulletin(day, code="en", source="Gazette", edition=0):
    figures = random.Random(f"{day} {edition}").sample(range(10, 99), 3)
    date = START + timedelta(day, hours=edition / 2)
    text = FORMS[code].format(*figures)
    return Document(f"{day}-{edition}", "", text, date, source=source, lang=code)


def marks(desk):
    """Of the open stories of several articles."""
    latest = [event for name, event in desk.latest.items() if desk.status(name) == "open"]
    return [event.routine for event in latest if event.size > 1]


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize("source", ["Gazette", None])
@pytest.mark.parametrize("code", FORMS)
def test_a_daily_bulletin_is_routine(code, source, feed):
    desk = Desk()
    feed(desk, [bulletin(day, code, source) for day in range(2)])
    assert marks(desk) == [False]
    feed(desk, [bulletin(day, code, source) for day in range(2, 5)])
    assert marks(desk) == [True]
    table = Table()
    for event in desk.latest.values():
        table.fold(event)
    assert table.stories()[0].routine


def test_one_title_day_after_day_is_a_series_whatever_the_texts_say():
    desk = Desk()
    for day in range(5):
        text = " ".join(vocabulary("market", 8) + vocabulary(day, 12))
        date = START + timedelta(day)
        desk.feed([Document(str(day), f"Holm harbour fish auction, {day + 1}", text, date)])
    assert marks(desk) == [True]


def test_tables_of_figures_are_routine_at_once():
    desk, rng = Desk(), random.Random(1)
    prices = [str(price) for price in range(5000, 5030)]
    for number in range(4):
        text = " ".join(["Holm copper futures", *rng.sample(prices, 24)])
        desk.feed([Document(str(number), text=text, published_at=START)])
    assert marks(desk) == [True]


def test_a_text_that_other_outlets_reprint_for_days_is_news():
    desk = Desk()
    desk.trickle([bulletin(day, source=f"Desk {day}") for day in range(6)])
    assert marks(desk) == [False]


def test_a_story_that_moves_on_is_news():
    desk, words = Desk(), " ".join(article(topic, 0).text for topic in "abcd").split()
    for day in range(6):
        for turn in range(3):
            start = 3 * (3 * day + turn)
            text = " ".join(words[start : start + 24])
            desk.feed([Document(f"{day}-{turn}", "", text, START + timedelta(day), source="Post")])
    assert marks(desk)
    assert not any(marks(desk))


def test_a_series_that_bursts_is_news_again():
    desk = Desk()
    desk.trickle([bulletin(day, "es") for day in range(5)])
    assert marks(desk) == [True]
    desk.trickle([bulletin(5, "es", f"Desk {n}", edition=n) for n in range(40)])
    assert marks(desk) == [False]


def steady_wire(desk, days):
    """Unrelated articles, enough of which expire for the engine to know what is usual."""
    for day in days:
        desk.feed([article(f"filler {day} {n} ", 0, day) for n in range(100)])


@pytest.mark.parametrize(("since", "is_routine"), [(-14, True), (0, False)])
def test_a_daily_toll_is_news_while_its_words_are_new_to_the_wire(since, is_routine):
    desk = Desk()
    for day in range(-14, 6):
        steady_wire(desk, [day])
        if day >= since:
            text = " ".join(vocabulary("landslip", 20) + vocabulary(f"toll {day}", 5))
            desk.feed([Document(f"toll{day}", "", text, START + timedelta(day), source="Post")])
    assert marks(desk) == [is_routine]


def test_one_report_full_of_figures_is_news_however_often_it_is_reprinted():
    desk, text = Desk(), "Holm count " + " ".join(map(str, range(7001, 7025)))
    desk.feed([Document(str(n), "", text, START, source=f"Desk {n}") for n in range(5)])
    assert marks(desk) == [False]


@pytest.mark.parametrize(("count", "is_routine"), [(6, False), (14, True)])
def test_a_wordy_table_is_routine_once_an_outlet_has_sent_many(count, is_routine):
    desk, rng = Desk(), random.Random(1)
    rates = [str(rate) for rate in range(5000, 5020)]
    for number in range(count):
        text = " ".join(report("deposits", number).split() + rng.sample(rates, 15))
        desk.feed([Document(str(number), text=text, published_at=START)])
    assert marks(desk) == [is_routine]


def test_news_that_dies_down_into_a_daily_update_is_not_marked():
    desk = Desk()
    desk.trickle([bulletin(0, "es", f"Desk {n}", edition=n) for n in range(40)])
    desk.trickle([bulletin(day, "es") for day in range(1, 6)])
    assert marks(desk) == [False]


@pytest.mark.parametrize("feed", [Desk.feed, Desk.trickle])
@pytest.mark.parametrize(("others", "is_routine"), [(3, True), (4, False)])
def test_one_outlets_flood_does_not_make_a_broad_story_routine(others, is_routine, feed):
    desk = Desk()
    feed(desk, [bulletin(0, source=f"Desk {n}", edition=n) for n in range(others)])
    feed(desk, [bulletin(day, edition=n) for day in range(1, 6) for n in range(8)])
    assert marks(desk) == [is_routine]


def test_a_series_is_news_as_soon_as_several_outlets_take_it_up():
    desk = Desk()
    desk.trickle([bulletin(day) for day in range(5)])
    assert marks(desk) == [True]
    desk.trickle([bulletin(5, source=f"Desk {n}", edition=n) for n in range(4)])
    assert marks(desk) == [False]


def test_one_outlets_tables_do_not_make_a_broad_story_routine():
    desk, rng = Desk(), random.Random(1)
    votes = [str(count) for count in range(5000, 5030)]
    for number, source in enumerate([*"abcd", *["Gazette"] * 4]):
        text = " ".join(["Holm election count", *rng.sample(votes, 24)])
        desk.feed([Document(str(number), text=text, published_at=START, source=source)])
    assert marks(desk) == [False]


def test_a_series_that_many_outlets_each_run_is_routine():
    desk = Desk()
    for day in range(5):
        desk.feed([bulletin(day, source=f"Desk {n}", edition=n) for n in range(6)])
    assert marks(desk) == [True]


@pytest.mark.parametrize(
    ("form", "is_routine"),
    [("Holm Outfitters voucher code: save crowns on {} and {}", True), ("Holm ferry {} {}", False)],
)
def test_titles_of_one_form_are_a_series_and_titles_on_one_subject_are_not(form, is_routine):
    desk = Desk()
    for day in range(7):
        text = " ".join(vocabulary("shop", 7) + vocabulary(day, 12))
        title = form.format(*vocabulary(day, 2))
        desk.feed([Document(str(day), title, text, START + timedelta(day), source="Post")])
    assert marks(desk) == [is_routine]
