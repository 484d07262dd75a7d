"""An article's life: admitted, perhaps revised or retracted, expired, and at last forgotten."""

from collections.abc import Iterable

from clustering.ledger.articles import Articles
from clustering.ledger.clusters import Clusters
from clustering.ledger.journal import Journal
from clustering.model.rows import ArticleRow, Rows


class Ledger:
    """Methods that take articles off their vertices return the serials that nothing holds now."""

    def __init__(self, history: str, rows: Rows) -> None:
        self.articles = Articles(filter(None, rows.articles.values()))
        cluster_rows = filter(None, rows.clusters.values())
        self.clusters = Clusters(history, rows.progress, self.articles, cluster_rows)

    @property
    def journal(self) -> Journal:
        return self.clusters.journal

    def start_batch(self) -> None:
        self.clusters.journal = Journal()

    def admit(self, arrivals: Iterable[tuple[ArticleRow, int]]) -> list[ArticleRow]:
        """Make articles live on these serials' vertices, a reprint in its original's clusters.

        Returns the versions that they supersede. Those stay until they are withdrawn, so that a
        revision can find its way to the same cluster.
        """
        articles, superseded = self.articles, []
        for article, serial in arrivals:
            if former := articles.by_id.get(article.id):
                if former.vertex == serial:
                    self.amend(former, article)
                    continue
                self._revise(former)
                superseded.append(former)
            original = articles.admit(article, serial)
            if original is not article:
                root = original.reprint_of if original.reprint_of in articles.by_id else original.id
                article.reprint_of = None if root == article.id else root
                self.clusters.place(article, original.clusters)
        return superseded

    def amend(self, article: ArticleRow, revision: ArticleRow) -> None:
        """Give an article a revision's fields, and leave it where it is."""
        self._revise(article)
        names = article.clusters
        self.clusters.place(article, ())
        article.published_at, article.time = revision.published_at, revision.time
        article.title, article.url, article.source = revision.title, revision.url, revision.source
        article.digest = revision.digest
        self.clusters.place(article, names)
        if article.vertex is not None:
            self.articles.schedule(article)

    def retime(self, article: ArticleRow, time: int) -> None:
        """Move a live article later in the window."""
        self.journal.before.setdefault(article.id, article.clusters)
        article.time = time
        self.articles.schedule(article)
        for name in article.clusters:
            cluster = self.journal.clusters[name] = self.clusters.by_id[name]
            cluster.row.last_time = max(time, cluster.row.last_time or time)

    def retract(self, articles: list[ArticleRow]) -> list[int]:
        for article in articles:
            self.journal.retracted.add(article.id)
            del self.articles.by_id[article.id]
        return self.withdraw(articles)

    def withdraw(self, articles: list[ArticleRow]) -> list[int]:
        """Take articles out of their clusters. An original's oldest reprint takes its place."""
        unheld, inherited = [], {}
        for article in articles:
            self.clusters.place(article, ())
            if (serial := article.vertex) is None:
                continue
            if self.articles.originals[serial] is article:
                inherited[serial] = True
            if self.articles.release(article):
                unheld.append(serial)
        for serial in inherited:
            if heir := self.articles.originals.get(serial):
                self._revise(heir).reprint_of = None
                for reprint in self.articles.reprints.get(serial, {}).values():
                    self._revise(reprint).reprint_of = heir.id
        return unheld

    def expire(self, horizon: int | None, capacity: int | None, time: int) -> list[int]:
        unheld = []
        for article in self.articles.overdue(horizon, capacity):
            serial, article.expired_at = article.vertex, time
            assert serial is not None
            self.clusters.note_expiry(article)
            if self.articles.release(article):
                unheld.append(serial)
            else:
                heir = self.articles.originals[serial]
                self.journal.before.setdefault(heir.id, heir.clusters)
            article.centre = False
        return unheld

    def forget(self, horizon: int) -> None:
        self.clusters.forget(self.articles.forget(horizon), horizon)

    def remembers_before(self, horizon: int) -> bool:
        return self.articles.remembers_before(horizon) or self.clusters.remembers_before(horizon)

    def is_in_open_clusters(self, article: ArticleRow) -> bool:
        return all(self.clusters.by_id[name].row.status == "open" for name in article.clusters)

    def _revise(self, article: ArticleRow) -> ArticleRow:
        self.journal.before.setdefault(article.id, article.clusters)
        self.journal.revised.add(article.id)
        return article
