"""The board of `watch` shows what is news now."""

from consumer.cli.display.board import Board
from consumer.cli.display.story_table import print_stories
from tests.clustering.newsroom import Desk, article, articles
from tests.clustering.test_routines import bulletin


def test_fresh_news_leads_a_larger_old_story_and_a_series_comes_last(capsys):
    desk = Desk()
    series = [bulletin(day, edition=edition) for day in range(6) for edition in range(4)]
    old = [*articles("ferry", 12), article("ferry", 12, day=5)]
    wire = sorted([*series, *old, *articles("comet", 4, day=5)], key=lambda one: one.published_at)
    with Board(2, "") as board:
        for document in wire:
            board.show(desk.feed([document]).events)
    rows = [line.split() for line in capsys.readouterr().out.splitlines()]
    rows = [row for row in rows if row and row[0].isdigit() and "open" not in row]
    assert [row[0] for row in rows] == ["4", "13", "24"]
    assert "(routine)" in rows[-1]


def test_one_site_does_not_top_three_outlets_on_the_board_or_in_the_table(capsys):
    offers = [article("loans", n, url=f"https://loans.example/{n}") for n in range(40)]
    news = [article("ferry", n, source=f"Paper {n}") for n in range(3)]
    events = Desk().feed(offers + news).events
    with Board(2, "") as board:
        board.show(events)
    print_stories(events, 43, top=2)
    rows = [line.split()[:2] for line in capsys.readouterr().out.splitlines()]
    counts = [row for row in rows if row and "".join(row).isdigit()]
    assert counts == [["3", "3"], ["40", "1"]] * 2
