"""A story that is told in many places outranks a larger one that stands alone."""

import random

from benchmarks.boards import board
from tests.clustering.newsroom import Desk, article, articles, vocabulary

PANIC = vocabulary("panic", 8)


def of_market(market, number, day=0.0, figures=0):
    """Each market has its own names, and all share some words."""
    rng = random.Random(f"{market} {number}")
    names = [name.title() for name in vocabulary(f"market {market}", 5)]
    words = PANIC + names + vocabulary(f"{market} {number}", 3)
    words += map(str, rng.sample(range(1000, 9999), figures))
    text = "then " + " and ".join(rng.sample(words, len(words)))
    return article(f"market {market} ", number, day, text=text)


def crash(figures=0):
    elsewhere = [of_market(market, 0, figures=figures) for market in range(1, 26)]
    return elsewhere + [of_market(0, number) for number in range(8)]


def top(desk):
    return [(row.size, row.repercussions > 0) for row in board(desk.engine.rows())]


def test_a_crash_in_many_markets_leads_the_board():
    desk = Desk()
    desk.feed(articles("summit", 20) + crash())
    assert top(desk) == [(8, True), (20, False)]
    rows = desk.engine.rows().clusters
    assert all(e.repercussions == rows[name].repercussions for name, e in desk.latest.items())


def test_reports_full_of_figures_are_no_repercussions():
    desk = Desk()
    desk.feed(articles("summit", 20) + crash(figures=14))
    assert top(desk) == [(20, False), (8, False)]


def test_words_at_their_usual_rate_make_none():
    desk = Desk()
    for day in range(16):
        desk.feed([of_market(f"{day} {market}", 0, day) for market in range(40)])
        desk.feed([article(f"filler {day} {n} ", 0, day) for n in range(200)])
    desk.feed(articles("summit", 20, 15) + [of_market(0, number, 15) for number in range(8)])
    assert top(desk) == [(20, False), (8, False)]
