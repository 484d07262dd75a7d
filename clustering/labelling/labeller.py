"""Labels each story with a lead article, whose title is its headline, and keywords and names.

A story's row lists the articles that its labels quote. When one of those leaves or is revised, the
story is labelled again, so that no withdrawn word stays.
"""

from collections.abc import Sequence

import numpy as np

from clustering.labelling.backdating import agreed_copy, backdated
from clustering.labelling.centroids import story_centroids
from clustering.labelling.proper_names import main_names
from clustering.labelling.samples import are_outdated, latest_by_outlet, sample_members
from clustering.labelling.typicality import Summaries, best_headlines, summarise
from clustering.labelling.weights import weigh
from clustering.matching.corpus import Corpus
from clustering.model.rows import NAME_SEPARATOR
from clustering.model.table import borne_out
from clustering.native.column_table import ABSENT, objects
from clustering.native.kernel import Flags, Ints
from clustering.native.lists import LENGTH
from clustering.recipe import LabelParams
from clustering.text.topic_vectors import mean_scratch
from clustering.tracking.erasure import quoted_by
from clustering.tracking.memberships import are_members
from clustering.tracking.tables import NO_VERTEX
from clustering.tracking.tracker import StoryTracker

_NOBODY: tuple[str, ...] = ()


class Labeller:
    def __init__(self, tracker: StoryTracker, params: LabelParams) -> None:
        self._tracker, self._tables, self._reprints = tracker, tracker.tables, tracker.reprints
        self._params, self._mean_scratch = params, mean_scratch()

    def describe(self, slots: Ints, corpus: Corpus) -> None:
        """Label again each story that has grown or shrunk much, or has lost an article that it
        quotes.

        Labelling no more often than that keeps a headline from flickering.
        """
        tables, memberships = self._tables, self._tables.memberships
        leads = tables.articles.find(tables.clusters["lead"][slots])
        leads[~are_members(memberships.clusters_of, leads, slots)] = ABSENT
        is_outdated, is_live = (
            self._quotes_a_lost_member(slots),
            memberships.counters["live"][slots] > 0,
        )
        if tables.rearranged:  # An edit can make a story of articles that have all expired.
            is_outdated |= tables.clusters["described_size"][slots] == 0
        for place, lead in self._restored_leads(slots):
            leads[place] = lead
        if (due := is_outdated & ~is_live).any():
            self._describe_ended(slots[due], leads[due])
        due = is_live & (is_outdated | are_outdated(memberships, slots, leads, self._params))
        if self._reprints.first_copies:
            due |= is_live & np.isin(slots, self._contested())
        if due.any():
            self._describe_open(slots[due], leads[due], corpus)

    def _restored_leads(self, slots: Ints) -> list[tuple[int, int]]:
        """By place in `slots`, the leads that undoings have given back, if they are members."""
        if not (restored := self._tables.restored_leads):
            return []
        places = np.flatnonzero(np.isin(slots, list(restored)))
        leads = np.array([restored[slot] for slot in slots[places].tolist()], np.int32)
        stay = are_members(self._tables.memberships.clusters_of, leads, slots[places])
        return list(zip(places[stay].tolist(), leads[stay].tolist(), strict=True))

    def _contested(self) -> list[int]:
        """The stories in which a new copy is dated so late that its original may be backdated."""
        tables, copies = self._tables, np.array(self._reprints.first_copies, np.int32)
        self._reprints.first_copies.clear()
        dates, originals = (
            tables.articles["published_at"],
            tables.articles.find(tables.articles["reprint_of"][copies]),
        )
        late = copies[
            (originals != ABSENT) & (dates[copies] - dates[originals] > self._params.backdating_gap)
        ]
        return [
            cluster for copy in late for cluster in tables.memberships.clusters_of.keys(copy)[:1]
        ]

    def _quotes_a_lost_member(self, slots: Ints) -> Flags:
        """Which of the stories quote an article that has left them, or has been revised."""
        tables, lost = self._tables, self._tables.memberships.counters["lost_a_member"]
        is_outdated: Flags = lost[slots]
        if is_outdated.any():
            lost[slots] = False
            places = [
                p
                for p in np.flatnonzero(is_outdated)
                if tables.clusters["quoted"][slots[p]] is not None
            ]
            ids = [quoted_by(tables, slots[place]) for place in places]
            owners = np.repeat(np.array(places, np.intp), list(map(len, ids)))
            quoted = tables.articles.find(id_ for some in ids for id_ in some)
            stands = are_members(tables.memberships.clusters_of, quoted, slots[owners])
            stands &= tables.memberships.journal.revised.place[quoted] == 0
            is_outdated[places] = False
            is_outdated[owners[~stands]] = True
        return is_outdated

    def _describe_open(self, slots: Ints, leads: Ints, corpus: Corpus) -> None:
        tables, params, holders = self._tables, self._params, self._tracker.vertex_articles
        bounds, members = sample_members(
            tables.articles.arrays.rows, tables.memberships.members, slots, leads, params
        )
        outlets = tables.articles["outlet"][members]
        samples = weigh(bounds, holders.numbers[members], outlets, corpus.index.times, params)
        bounds, vertices = samples.bounds, samples.vertices
        words = corpus.texts.words(vertices)
        summaries = summarise(corpus.index, corpus.graph.roundup, words, samples, params)
        originals = holders.originals(vertices)
        is_copied = np.add.reduceat(holders.lists.spans[vertices, LENGTH] > 1, bounds[:-1]) > 0
        chosen = self._typical(summaries, originals, leads)
        new_leads = originals[chosen]
        for place in np.flatnonzero(is_copied).tolist():
            impostor = backdated(tables, slot := int(slots[place]), self._reprints, params)
            if impostor != ABSENT and slot not in tables.rearranged:  # An edit changes no reprint.
                self._reprints.demote(impostor)
            copies = holders.of(vertices[chosen[place]])[: params.reprint_candidates]
            others = originals[bounds[place] : bounds[place + 1]]
            new_leads[place] = agreed_copy(tables, copies, others, int(leads[place]))
        for place, lead in self._restored_leads(slots):
            new_leads[place] = lead
        [ids], [lead_ids] = (tables.articles.read(some, "id") for some in (originals, new_leads))
        own_names, starts, drawn_on = self._own_names(originals), bounds.tolist(), chosen.copy()
        has_others = is_copied | (new_leads != originals[chosen])
        # Most stories have one article, and take its names as they are.
        names, quoted = [own_names[start] for start in starts[:-1]], [_NOBODY] * len(slots)
        for place in np.flatnonzero(has_others | (bounds[1:] > bounds[:-1] + 1)).tolist():
            start, spellers = starts[place], summaries.donors[place].tolist()
            end = starts[place + 1]
            found = main_names(own_names[start:end], samples.votes[start:end].tolist())
            donors = dict.fromkeys([chosen[place], *spellers, *[start + i for i in found.values()]])
            donors.pop(-1, None)
            names[place] = NAME_SEPARATOR.join(found)
            quoted[place] = tuple([ids[donor] for donor in donors if ids[donor] != lead_ids[place]])
            drawn_on += donors
        self._adopt(slots, new_leads, summaries.keywords, names, quoted)
        centroids = story_centroids(corpus, bounds, vertices, drawn_on, self._mean_scratch)
        tables.clusters.write(slots, centroid=centroids)

    def _own_names(self, articles: Ints) -> list[str]:
        """Each article's names. One in several stories gives none, as they may be another's."""
        is_shared = self._tables.memberships.clusters_of.spans[articles, LENGTH] > 1
        names: list[str] = np.where(
            is_shared, "", self._tables.articles["names"][articles]
        ).tolist()
        return names

    def _typical(self, summaries: Summaries, articles: Ints, incumbents: Ints) -> list[int]:
        """In each sample, the place of the article with the best headline.

        The present lead, if it is live, is first in its sample, and is favoured.
        """
        tables, params = self._tables, self._params
        is_live = (incumbents != ABSENT) & (tables.articles["vertex"][incumbents] != NO_VERTEX)
        summaries.fits[summaries.bounds[:-1][is_live]] *= params.lead_advantage
        titles, urls = tables.headlines(articles), tables.articles["url"][articles]
        return best_headlines(summaries, titles.tolist(), urls.tolist(), params)

    def _describe_ended(self, slots: Ints, leads: Ints) -> None:
        labels = map(self._ended_labels, slots.tolist(), leads.tolist())
        new_leads, keywords, names, quoted = zip(*labels, strict=True)
        self._adopt(slots, np.array(new_leads, np.int32), keywords, names, quoted)
        self._tables.clusters.write(slots, centroid=b"")

    def _ended_labels(self, slot: int, lead: int) -> tuple[int, str, str, tuple[str, ...]]:
        """An ended story has no vectors, so it keeps the keywords that are in its latest titles."""
        tables, params = self._tables, self._params
        members = tables.members_of(slot)
        if not len(members):
            return ABSENT, "", "", _NOBODY
        outlets = tables.articles["outlet"][members]
        places = latest_by_outlet(outlets.astype(np.int64), params.sample_size)[::-1].copy()
        members = members[places]
        bounds, times = np.array([0, len(members)]), tables.articles["time"][members]
        # Each article stands for itself here, as the vertices are gone.
        sample = weigh(
            bounds, np.arange(len(members), dtype=np.int32), outlets[places], times, params
        )
        lead = int(members[sample.freshness.argmax()]) if lead == ABSENT else lead
        latest, votes = [lead, *members.tolist()], [1.0, *sample.votes.tolist()]
        titles = {tables.articles["id"][a]: tables.articles["title"][a] for a in latest}
        keywords = borne_out(tables.clusters["keywords"][slot].split(), titles)
        found = main_names(self._own_names(np.array(latest, np.int32)), votes)
        donors = [*keywords.values(), *(tables.articles["id"][latest[i]] for i in found.values())]
        quoted = tuple(id_ for id_ in dict.fromkeys(donors) if id_ != next(iter(titles)))
        return lead, " ".join(keywords), NAME_SEPARATOR.join(found), quoted

    def _adopt(
        self,
        slots: Ints,
        leads: Ints,
        keywords: Sequence[str],
        names: Sequence[str],
        quoted: Sequence[tuple[str, ...]],
    ) -> None:
        articles, clusters = self._tables.articles, self._tables.clusters
        ids, headlines, words = (
            objects([None] * len(leads)),
            objects([""] * len(leads)),
            objects(keywords),
        )
        is_led = leads != ABSENT
        ids[is_led], headlines[is_led] = (
            articles["id"][leads[is_led]],
            self._tables.headlines(leads[is_led]),
        )
        headlines = np.where(clusters["retitled"][slots], clusters["headline"][slots], headlines)
        differs = (ids != clusters["lead"][slots]) | (headlines != clusters["headline"][slots])
        differs |= objects(names) != clusters["names"][slots]
        self._tables.relabelled.update(
            slots[differs | (words != clusters["keywords"][slots])].tolist()
        )
        self._tables.described.append(slots)
        clusters.write(
            slots,
            lead=ids,
            headline=headlines,
            keywords=words,
            names=objects(names),
            quoted=objects(quoted),
            described_size=clusters["size"][slots],
        )
