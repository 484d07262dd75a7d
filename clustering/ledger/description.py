"""Gives each cluster a lead article, whose title is its headline, and keywords."""

import numpy as np

from clustering.ledger.books import CLOSED, NO_VERTEX, Books, Seating
from clustering.ledger.holders import Holders
from clustering.ledger.seating import are_seated
from clustering.matching.corpus import Corpus
from clustering.model.recipe import Describing
from clustering.native.kernel import Flags, Ints, Longs, kernel, lean, wide
from clustering.native.lists import KEY, pairs_of
from clustering.native.register import ABSENT


def describe(
    books: Books, slots: Ints, holders: Holders, corpus: Corpus, rules: Describing
) -> None:
    """Describe afresh each cluster that has much grown or shrunk, or has lost its lead.

    That is seldom enough for a headline not to flicker.
    """
    articles, clusters = books.articles, books.clusters
    leads = articles.find(clusters["lead"][slots])
    leads[~are_seated(books.seating, leads, slots)] = ABSENT
    is_live = books.seating.tallies["live"][slots] > 0
    if not is_live.all():
        _describe_ended(books, slots[~is_live], leads[~is_live])
    is_retitled = books.headlines(leads) != clusters["headline"][slots]
    due = is_live & (is_retitled | _are_outdated(books.seating, slots, leads, rules))
    if not due.any():
        return
    bounds, vertices = _samples(books.seating, holders.numbers, slots[due], leads[due], rules)
    chosen, keywords = corpus.summarise(bounds, vertices, rules)
    _adopt(books, slots[due], holders.originals(chosen), keywords)


def _describe_ended(books: Books, slots: Ints, leads: Ints) -> None:
    """Their vectors are gone, so one that loses its lead takes its latest member."""
    clusters, is_led = books.clusters, leads != ABSENT
    _adopt(books, slots[is_led], leads[is_led], clusters["keywords"][slots[is_led]].tolist())
    for slot in slots[~is_led].tolist():
        lead = clusters["lead"][slot]
        [at] = books.articles.find([lead])
        is_touched = lead in books.retracted or (
            at >= 0 and books.seating.journal.articles.place[at]
        )
        if lead and (is_touched or not clusters["size"][slot]):
            latest = books.members_of(slot)[-1:]
            if clusters["status"][slot] == CLOSED or len(latest) or lead in books.retracted:
                _adopt(
                    books,
                    np.array([slot], np.int32),
                    latest if len(latest) else np.array([ABSENT]),
                    [""],
                )


def _adopt(books: Books, slots: Ints, leads: Ints, keywords: list[str]) -> None:
    articles, clusters = books.articles, books.clusters
    ids, headlines = articles["id"][leads], books.headlines(leads)
    ids[leads == ABSENT], headlines[leads == ABSENT] = None, ""
    words = np.array(keywords, object)
    differs = (ids != clusters["lead"][slots]) | (headlines != clusters["headline"][slots])
    books.redescribed.update(slots[differs | (words != clusters["keywords"][slots])].tolist())
    sizes = clusters["size"][slots]
    clusters.write(slots, lead=ids, headline=headlines, keywords=words, described_size=sizes)


@kernel
def _are_outdated(seating: Seating, clusters: Ints, leads: Ints, rules: Describing) -> Flags:
    """A small cluster must double or halve. A large one needs a new sample, and an eighth more."""
    outdated = np.empty(len(clusters), np.bool_)
    for i, cluster in enumerate(clusters):
        size, then = (
            seating.clusters.rows["size"][cluster],
            seating.clusters.rows.described_size[cluster],
        )
        has_outgrown = 2 * size <= then or size - then >= min(then, max(rules.sample, then // 8))
        has_lead = leads[i] != ABSENT and seating.articles.rows.vertex[leads[i]] != NO_VERTEX
        outdated[i] = has_outgrown or not has_lead
    return outdated


@kernel
def _samples(
    seating: Seating, numbers: Ints, clusters: Ints, leads: Ints, rules: Describing
) -> tuple[Longs, Ints]:
    """The vertices of each cluster's lead, if it is live, and of its latest live members."""
    bounds = np.zeros(len(clusters) + 1, np.int64)
    vertices = np.empty(len(clusters) * (rules.sample + 1), np.int32)
    latest = np.empty(rules.sample + 1, np.int32)
    for i, cluster in enumerate(clusters):
        count = _latest_live(seating, wide(cluster), latest[: rules.sample])
        latest[count] = leads[i]
        end = bounds[i]
        for article in latest[count::-1]:
            is_new = article != ABSENT and seating.articles.rows.vertex[article] != NO_VERTEX
            for vertex in vertices[bounds[i] : end]:
                is_new = is_new and vertex != numbers[article]
            if is_new:
                vertices[end] = numbers[article]
                end += 1
        bounds[i + 1] = end
    return bounds, vertices[: bounds[-1]]


@lean
def _latest_live(seating: Seating, cluster: int, latest: Ints) -> int:
    """Fill `latest` with live members, the latest first. Returns how many there are."""
    articles, members = seating.articles.rows, pairs_of(seating.members, cluster)
    count = 0
    for i in range(len(members) - 1, -1, -1):
        article, place = members[i, KEY], count
        if articles.vertex[article] == NO_VERTEX:
            continue
        while place and articles.arrival[latest[place - 1]] < articles.arrival[article]:
            if place < len(latest):
                latest[place] = latest[place - 1]
            place -= 1
        if place < len(latest):
            latest[place] = article
        count = min(count + 1, len(latest))
    return count
