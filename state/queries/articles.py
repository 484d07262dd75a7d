"""A story's articles, or those of them that meet a search's criteria, a page at a time."""

from clustering.model.rows import ArticleRow, ClusterRow
from state.indexes import entry_id, member_entry, time_place
from state.queries.answers import ArticlePage, member
from state.queries.cursors import article_cursor, read_article_cursor
from state.queries.reader import Reader
from state.queries.search import matching
from state.search.criteria import Criteria

_MOST_CHECKED = 1000
"""The articles that are read for one page, when only some may match."""

_EVERY = Criteria()


def article_page(
    reader: Reader,
    story: ClusterRow,
    limit: int,
    cursor: str = "",
    newest_first: bool = True,
    criteria: Criteria = _EVERY,
) -> ArticlePage:
    family, period = reader.family(story.id), criteria.period
    start = time_place(period.stop if newest_first else period.start)
    count = _MOST_CHECKED if criteria else limit
    places = reader.members(family, count + 1, read_article_cursor(cursor) or start, newest_first)
    places = [one for one in places if time_place(period.start) <= one < time_place(period.stop)]

    def own(ids: list[str]) -> list[ArticleRow]:
        found = matching(criteria, reader.articles(ids))
        return [one for one in found if not set(one.clusters).isdisjoint(family)]

    articles = own([*map(entry_id, places[:count])])
    last = places[count - 1] if len(places) > count else None
    if len(articles) > limit:
        articles, last = articles[:limit], member_entry("", articles[limit - 1])
    elsewhere = {one.reprint_of for one in articles} - {one.id for one in articles}
    originals = own(sorted(filter(None, elsewhere)))
    return ArticlePage(
        story.id,
        [member(one, family) for one in articles],
        [member(one, family) for one in originals],
        _other_stories(reader, story, articles + originals),
        last and article_cursor(last),
    )


def _other_stories(
    reader: Reader, story: ClusterRow, articles: list[ArticleRow]
) -> dict[str, list[str]]:
    shared = [one for one in articles if len(one.clusters) > 1]
    survivors = reader.survivors(id for one in shared for id in one.clusters)
    others = {one.id: {survivors[id] for id in one.clusters} - {story.id} for one in shared}
    return {id: sorted(stories) for id, stories in others.items() if stories}
