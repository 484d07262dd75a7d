"""Finds the live articles that must be read again, now that more furniture is known."""

from clustering.furniture.proofreader import Proofreader
from clustering.intake.timeline import Arrival
from clustering.ledger.ledger import Ledger
from clustering.matching.corpus import Corpus
from clustering.matching.vertices import inherited
from clustering.model.rows import ProgressRow
from clustering.model.times import UNDATED


def second_readings(
    reader: Proofreader, ledger: Ledger, corpus: Corpus, progress: ProgressRow
) -> list[Arrival]:
    """They arrive anew, as revisions. One that furniture barely touched only gets its headline."""
    recalls, reader.recalls = reader.recalls, {}
    live = [article for article in ledger.articles(recalls) if article.vertex] if recalls else []
    if not live:
        return []
    headlines, cases = [article.headline for article in live], []
    for article, own in zip(live, corpus.rows_of([a.vertex or 0 for a in live]), strict=True):
        article.headline = recalls[article.id].trim.of(article)
        own = inherited(own, article.spare, article.title) if article.spare else own
        cases.append((article, own, recalls[article.id]))
    arrivals, retitled = [], []
    for article, headline, document in zip(live, headlines, reader.retold(cases), strict=True):
        if document:
            progress.arrivals += 1
            article.arrival, article.reprint_of, article.centre = progress.arrivals, None, False
            article.spare = b""
            date = UNDATED if article.time is None else article.time
            arrivals.append(Arrival(date, document, article))
        elif article.headline != headline:
            retitled.append(article)
    ledger.amend(retitled)
    return arrivals
