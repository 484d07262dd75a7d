"""One cluster's row, with the tallies that keep it true as members come and go."""

from itertools import islice

from msgspec import Struct

from clustering.model.rows import ArticleRow, ClusterRow


class Cluster(Struct, gc=False):
    row: ClusterRow
    members: dict[int, ArticleRow]
    """Those that are live or still remembered, by arrival. Its order means nothing."""
    sources: dict[str, int]
    live: int = 0
    key: int = -1
    """The grouping's name for it, while it is open."""
    lost_a_date: bool = False

    def enter(self, article: ArticleRow) -> None:
        self.recall(article)
        row, published_at = self.row, article.published_at
        row.size += 1
        if published_at is not None:
            if row.first_published_at is None or published_at < row.first_published_at:
                row.first_published_at = published_at
            if row.last_published_at is None or published_at > row.last_published_at:
                row.last_published_at = published_at
        if article.time is not None and (row.last_time is None or article.time > row.last_time):
            row.last_time = article.time

    def leave(self, article: ArticleRow) -> None:
        self.forget(article)
        row = self.row
        row.size -= 1
        if article.published_at is not None:
            self.lost_a_date |= article.published_at in (
                row.first_published_at,
                row.last_published_at,
            )

    def recall(self, article: ArticleRow) -> None:
        """Tally a member that the row counts already."""
        self.members[article.arrival] = article
        self.live += article.expired_at is None
        if article.source:
            self.sources[article.source] = self.sources.get(article.source, 0) + 1

    def forget(self, article: ArticleRow) -> None:
        """Stop tallying a member that the row goes on counting."""
        del self.members[article.arrival]
        self.live -= article.expired_at is None
        if article.source:
            self.sources[article.source] -= 1
            if not self.sources[article.source]:
                del self.sources[article.source]

    def mend_dates(self) -> None:
        """Find the first and last dates again, after a member that had one of them left."""
        row, self.lost_a_date = self.row, False
        dated = (a.published_at for a in self.members.values() if a.published_at is not None)
        are_all_alike = row.first_published_at == row.last_published_at
        dates = list(islice(dated, 1) if are_all_alike else dated)
        if len(self.members) == row.size:  # else the first date may be a forgotten member's
            row.first_published_at = min(dates, default=None)
        row.last_published_at = max(dates, default=row.first_published_at)
