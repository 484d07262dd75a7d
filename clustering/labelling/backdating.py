"""Checks one publisher's date and headline against those of the others."""

from collections import Counter, defaultdict
from itertools import chain

import numpy as np

from clustering.model.times import DAY, UNDATED
from clustering.native.column_table import ABSENT
from clustering.native.kernel import Ints
from clustering.recipe import LabelParams
from clustering.tracking.reprints import Reprints
from clustering.tracking.tables import StoryTables

_WITNESSES = 3


def backdated(tables: StoryTables, cluster: int, reprints: Reprints, params: LabelParams) -> int:
    """The story's earliest member, if only its own date makes it the original; or else ABSENT.

    That date must lie well before those of the next few reports, which must come from other outlets
    and agree with each other. If those are all plain copies, the gap must be over a day, since
    papers reprint yesterday's wire.
    """
    articles, members = tables.articles, tables.memberships.members.keys(cluster)
    members = members[articles["published_at"][members] != UNDATED]
    if len(members) < _WITNESSES:
        return ABSENT
    members = members[np.lexsort((articles["arrival"][members], articles["published_at"][members]))]
    first, rest = int(members[0]), members[1 : 1 + _WITNESSES]
    name, outlet = articles["id"][first], articles["outlet"][first]
    if articles["reprint_of"][first] is not None or not reprints.is_copied(name):
        return ABSENT
    dates = articles["published_at"][members[: 1 + _WITNESSES]].tolist()
    are_copies = (articles["reprint_of"][rest] == name) & (
        articles["title"][rest] == articles["title"][first]
    )
    least = DAY if are_copies.all() else params.backdating_gap
    is_apart = dates[1] - dates[0] > max(least, 2 * (dates[-1] - dates[1]))
    return first if is_apart and not (outlet and outlet in articles["outlet"][rest]) else ABSENT


def agreed_copy(tables: StoryTables, copies: Ints, others: Ints, incumbent: int) -> int:
    """Of articles with one text, the one whose title shares most words with the story's others.

    Where there are several outlets, a word is shared only if two of them use it. The original wins
    a tie, and then the present lead.
    """
    if len(copies) == 1:
        return int(copies[0])
    articles = tables.articles
    titles = {
        a: set(articles["title"][a].casefold().split())
        for a in (*copies.tolist(), *others.tolist())
    }
    outlets = articles["outlet"][list(titles)].tolist()
    has_several = len(set(outlets)) > 1
    vocabularies: defaultdict[int, set[str]] = defaultdict(set)
    for outlet, (article, words) in zip(outlets, titles.items(), strict=True):
        vocabularies[outlet if outlet and has_several else -1 - article] |= words
    uses = Counter(chain.from_iterable(vocabularies.values()))

    def standing(copy: int) -> tuple[int, bool, bool]:
        borne_out = sum(uses[word] > 1 for word in titles[copy]) / max(len(titles[copy]), 1)
        return round(3 * borne_out), articles["reprint_of"][copy] is None, copy == incumbent

    return int(max(copies.tolist(), key=standing))
