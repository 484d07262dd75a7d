"""The board of `watch` shows what is news now."""

from consumer.cli.display.board import Board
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
