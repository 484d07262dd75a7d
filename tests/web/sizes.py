"""A story of any size, and every query that touches it."""

from state.queries.articles import article_page
from state.queries.changes import followed_since
from state.queries.listings import Stories
from state.queries.memberships import explain
from state.queries.merge_candidates import merge_candidates
from state.queries.timelines import search_storylines, timeline
from state.search.criteria import Criteria
from tests.web.stored_stream import DAY, NOON, article, cluster, story

FERRY = Criteria("ferry")

QUERIES_OF_A_STORY = {
    "Top stories": lambda reader, row: Stories(reader).top("breadth", 20),
    "A past day": lambda reader, row: Stories(reader).top_of(range(NOON - DAY, NOON), 20),
    "The story": lambda reader, row: Stories(reader).detail(row),
    "100 of its articles": lambda reader, row: article_page(reader, row, 100),
    "100 of them that match": lambda reader, row: article_page(reader, row, 100, criteria=FERRY),
    "Why one is in it": lambda reader, row: explain(reader, f"a{row.size // 2}"),
    "Stories to merge with": merge_candidates,
    "Its storyline": lambda reader, row: timeline(reader, row.storyline, 500),
    "A search that every member matches": lambda reader, row: Stories(reader).search(FERRY, 20),
    "The same, for storylines": lambda reader, row: search_storylines(reader, FERRY, 20),
    "Following that search": lambda reader, row: followed_since(reader, None, FERRY, None),
}


def write_story(stored, size, sources):
    """One article in ten is in a second story too. Returns its row."""
    articles = [
        article(
            f"a{n}",
            *["h-1", "h-2"][: 1 + (n // sources % 10 == 9)],
            age=size - n,
            source=f"Paper {n % sources}",
            title=f"Ferry strike {n}",
            lang="en",
        )
        for n in range(size)
    ]
    for start in range(0, size, 5000):
        stored.write(*articles[start : start + 5000])
    row = cluster("h-1", articles, keywords=["ferry"], storyline="h-s1")
    stored.write(row, *story("h-2", storyline="h-s1"))
    return row
