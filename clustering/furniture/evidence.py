"""Weighs the evidence that a stretch is furniture.

A stretch grows suspect each time that it recurs in an article that otherwise has nothing in common
with its latest holders. It is cleared when a title draws on it, as titles do on a syndicated text.
Each article's mark carries the suspicion on to the next, so the records hold all that is learned.
"""

from typing import NamedTuple

import numpy as np

from clustering.furniture.dossiers import (
    FIRST_MARK,
    GIST_TERMS,
    MARKS,
    NEUTRAL,
    OPENS,
    OUTLET,
    SUSPICION,
    TIME,
    TITLE_TERMS,
    Ring,
    bucket_of,
    holder,
    link,
    mark_at,
)
from clustering.furniture.stretches import (
    ASIDE,
    DASHED,
    DOCUMENT,
    FRAGMENT,
    IS_FURNITURE,
    KICKER,
    KIND,
    NAMED,
    OPENING,
    PRINT,
    SENTENCE,
    START,
    STOP,
    SUFFIX,
    TITLE,
    cut_text,
    fingerprint,
    gist_term,
    short_hash,
    take_gist,
)
from clustering.model.recipe import Suspecting
from clustering.native.kernel import Ints, Longs, inline, kernel, lean, wide
from clustering.native.prefetch import prefetch
from clustering.text.lexicon import END, IGNORED, STEM

_UNTOLD, _STRANGER, _RELATED, _TITLED = 0, 1, 2, 4
"""How a holder stands to the newcomer. With _TITLED, a title draws on the text that they share."""
_IN_TEXT = 1 << MARKS
_IN_TITLE = _IN_TEXT << 1
"""A term's places are these bits, and one for each stretch."""
_WITNESSES = 3
_MOST_MENDED, _MOST_WORDS = 32, 300


class Newcomers(NamedTuple):
    words: Ints
    bounds: Longs
    """As in `Reading`."""
    meanings: Ints
    parts: Longs
    """The stretches of titles that have several parts, in order."""
    facts: Longs
    """Each one's record, as far as its LANGUAGE."""


@kernel
def judge(
    ring: Ring, new: Newcomers, first: int, floor: int, places: Ints, rules: Suspecting
) -> tuple[Longs, Longs]:
    """Write the records of articles `first` and up. `places` is scratch, by short hash, all zero.

    Returns their stretches, and a (holder's number, stretch) for each article that was recorded
    before a stretch of its own proved to be furniture.
    """
    documents = len(new.facts)
    stretches = np.empty((documents * MARKS, IS_FURNITURE + 1), np.int64)
    edges = np.empty(2 * len(new.words), np.int32)
    held = np.empty((MARKS, _WITNESSES), np.int64)
    late = [(0, 0)][:0]
    count = part = 0
    for document in range(documents):
        parts = part
        while part < len(new.parts) and new.parts[part, DOCUMENT] == document:
            part += 1
        title = _bare_title(new, document, new.parts[parts:part])
        own = stretches[count : count + MARKS]
        own = own[: _cut(new, document, title, new.parts[parts:part], edges, own)]
        record = ring.records[(first + document) % len(ring.records)]
        for column in range(len(record)):
            record[column] = new.facts[document, column] if column < TITLE_TERMS else 0
        is_open = _recall(ring, own, floor, held, record, rules)
        take_gist(new.words, title, own, new.meanings, record)
        if is_open:
            _spread(new, document, own, places, is_open)
            _weigh(ring, new, own, held, places, record, rules)
            _spread(new, document, own, places, not is_open)
        for i in range(len(own)):
            own[i, IS_FURNITURE] = _suspicion(record[FIRST_MARK + i]) >= rules.proof
            position, mended = held[i, 0] * own[i, IS_FURNITURE], 0
            while position and mended < _MOST_MENDED:
                if not 0 <= _suspicion(mark_at(ring, position)) < rules.proof:
                    break
                late.append((position // MARKS, count + i))
                position, mended = holder(ring, own[i, PRINT], position, floor), mended + 1
        link(ring, first + document, first + document + 1)
        count += len(own)
    pairs = np.empty((len(late), 2), np.int64)
    for i, (number, stretch) in enumerate(late):
        pairs[i, 0], pairs[i, 1] = number, stretch
    return stretches[:count], pairs


@inline
def _suspicion(mark: int) -> int:
    return (mark & SUSPICION) - NEUTRAL


@inline
def _bare_title(new: Newcomers, document: int, parts: Longs) -> Ints:
    """The title's words, less the parts at its ends that may name an outlet."""
    start, stop = new.bounds[2 * document + 1], new.bounds[2 * document + 2]
    for i in range(len(parts) - 1, -1, -1):
        if parts[i, START] > start:
            stop = parts[i, START]
        elif parts[i, KIND] != ASIDE or len(parts) == 1:
            start = parts[i, STOP]
    while stop > start and new.words[stop - 1] == END:
        stop -= 1
    while stop > start and new.words[start] == END:
        start += 1
    return new.words[start:stop]


@lean
def _cut(new: Newcomers, document: int, title: Ints, parts: Longs, edges: Ints, own: Longs) -> int:
    start, middle, stop = new.bounds[2 * document : 2 * document + 3]
    count = cut_text(new.words[start:middle], title, new.meanings, edges, own)
    for i in range(count):
        own[i, START], own[i, STOP] = own[i, START] + start, own[i, STOP] + start
    if count:  # Where there is no text, nothing could show a title to be furniture.
        own[count, START], own[count, STOP], own[count, KIND] = middle, stop, TITLE
        own[count, PRINT] = fingerprint(new.words[middle:stop], new.meanings)
        count += own[count, PRINT] != 0
    for i in range(len(parts)):
        for column in range(IS_FURNITURE):
            own[count + i, column] = parts[i, column]
    for i in range(count):
        own[i, DOCUMENT] = document
    return count + len(parts)


@lean
def _recall(
    ring: Ring, own: Longs, floor: int, held: Longs, record: Longs, rules: Suspecting
) -> bool:
    """Fill `held` with each stretch's latest holders, and mark it with the last one's suspicion.

    Returns whether there is anything to weigh.
    """
    for i in range(len(own)):
        prefetch(ring.latest, bucket_of(own[i, PRINT]))
    is_open = False
    for i in range(len(own)):
        key, kind = own[i, PRINT], own[i, KIND]
        position = holder(ring, key, wide(0), floor)
        suspicion = _suspicion(mark_at(ring, position)) if position else 0
        suspicion = 3 * rules.proof if kind == NAMED else suspicion
        record[FIRST_MARK + i] = key | OPENS * (kind == OPENING) | suspicion + NEUTRAL
        own[i, IS_FURNITURE] = is_proven = suspicion >= rules.proof
        is_settled = is_proven and (kind >= SUFFIX or kind == FRAGMENT or (kind < TITLE and i > 1))
        is_open |= position > 0 and not is_settled
        for witness in range(_WITNESSES):
            held[i, witness] = position
            position = holder(ring, key, position, floor) if position and not is_proven else 0
    return is_open


@lean
def _spread(new: Newcomers, document: int, own: Longs, places: Ints, is_marking: bool) -> None:
    """Give each of the document's terms a bit for each stretch that holds it, or wipe them."""
    start, middle, stop = new.bounds[2 * document : 2 * document + 3]
    for i in range(len(own) + 2):
        if i < len(own):
            bit, words = 1 << i, new.words[own[i, START] : own[i, STOP]]
        elif i == len(own):
            bit, words = _IN_TEXT, new.words[start:middle]
        else:
            bit, words = _IN_TITLE, new.words[middle:stop]
        for word in words[:_MOST_WORDS]:
            term = np.uint32(short_hash(new.meanings, word))
            places[term] = (places[term] | bit) * is_marking


@lean
def _weigh(
    ring: Ring,
    new: Newcomers,
    own: Longs,
    held: Longs,
    places: Ints,
    record: Longs,
    rules: Suspecting,
) -> None:
    """Raise or lower the suspicion in each of the record's marks."""
    proven = in_text = notices = 0
    for i in range(len(own)):
        proven |= own[i, IS_FURNITURE] << i
        in_text |= (own[i, KIND] < TITLE) << i
        notices |= (own[i, IS_FURNITURE] and own[i, KIND] == SENTENCE) << i
    drawn = _tally(record, places, proven & in_text, wide(0))[0]
    is_doubted = drawn > 2 and 2 * drawn > record[TITLE_TERMS]
    for i in range(len(own)):
        kind, change = own[i, KIND], 0
        suspicion = _suspicion(record[FIRST_MARK + i])
        if not held[i, 0] or kind == NAMED:
            continue
        if TITLE <= kind <= DASHED and _is_told(new, own[i], places, notices):
            change = -2 * rules.proof
        elif own[i, IS_FURNITURE]:
            change = -rules.doubt if is_doubted and kind < TITLE else 1
        else:
            change = _testimony(
                ring, held[: len(own)], i, kind, places, record, proven, in_text, rules
            )
        bounded = max(-rules.proof, min(suspicion + change, 3 * rules.proof))
        record[FIRST_MARK + i] += bounded - suspicion


@lean
def _testimony(
    ring: Ring,
    held: Longs,
    stretch: int,
    kind: int,
    places: Ints,
    record: Longs,
    proven: int,
    in_text: int,
    rules: Suspecting,
) -> int:
    """What a stretch's latest holders add to its suspicion. `proven` and `in_text` are bits."""
    standings, worth = _UNTOLD, 0
    for position in held[stretch]:
        if position:
            other = ring.records[position // MARKS % len(ring.records)]
            shared = _shared(held, position // MARKS)
            shared_text = shared & in_text & ~proven
            standing = _standing(record, other, places, shared | proven, shared_text, rules)
            standings |= standing
            if standing == _STRANGER:
                as_kind = OPENING if mark_at(ring, position) & OPENS else kind
                worth = max(worth, _worth(as_kind, record, other, rules))
    if standings & _TITLED and kind < TITLE:
        return -rules.doubt
    return -(_suspicion(record[FIRST_MARK + stretch]) > 0) if standings & _RELATED else worth


@lean
def _shared(held: Longs, number: int) -> int:
    """A bit for each stretch that has this article among its latest holders."""
    bits = 0
    for i in range(len(held)):
        for witness in range(_WITNESSES):
            bits |= (0 <= held[i, witness] - number * MARKS < MARKS) << i
    return bits


@lean
def _is_told(new: Newcomers, stretch: Longs, places: Ints, furniture: int) -> bool:
    """Whether the text, furniture aside, has most terms of this stretch of the title."""
    terms = told = 0
    for word in new.words[stretch[START] : stretch[STOP]]:
        if new.meanings[word, STEM] != IGNORED:
            place = places[short_hash(new.meanings, word)]
            terms += 1
            told += place & _IN_TEXT != 0 and place & furniture == 0
    if stretch[KIND] == DASHED:  # A speaker's name is short; an outlet may name itself.
        return 0 < told == terms <= 2
    return 3 * told > (1 if stretch[KIND] == TITLE else 2) * terms


@lean
def _standing(
    record: Longs, other: Longs, places: Ints, shared: int, shared_text: int, rules: Suspecting
) -> int:
    """How another article stands to the spread one, apart from the stretches that they share."""
    drawn, rest, _ = _tally(record, places, shared_text, shared)
    their_drawn, their_rest, common = _tally(other, places, shared_text, shared)
    standing = _RELATED if common > rules.strangeness * their_rest else _STRANGER
    if _may_be_news(record, other, rules):  # Then one word of a title is a tie.
        echoed = _tally(other, places, wide(-1), shared)[0] if other[TITLE_TERMS] else common
        standing &= _RELATED if drawn + echoed else standing
    if min(rest, their_rest) < rules.least_rest:
        standing &= _RELATED
    for terms, of in ((drawn, record[TITLE_TERMS]), (their_drawn, other[TITLE_TERMS])):
        if terms > 1 and 3 * terms >= of:
            standing |= _TITLED
        if terms and 4 * terms >= of:
            standing &= ~_STRANGER
    return standing


@lean
def _tally(record: Longs, places: Ints, text: int, shared: int) -> tuple[int, int, int]:
    """Of a gist: the title's terms in these stretches of text, the terms in no shared stretch,
    and those of the latter that the spread document has."""
    drawn = rest = common = 0
    for i in range(GIST_TERMS):
        term = gist_term(record, i)
        if term:
            drawn += i < record[TITLE_TERMS] and places[term] & text != 0
            rest += places[term] & shared == 0
            common += places[term] & shared == 0 and places[term] != 0
    return drawn, rest, common


@inline
def _worth(kind: int, record: Longs, other: Longs, rules: Suspecting) -> int:
    """What one stranger proves."""
    is_doubtful = kind in (FRAGMENT, OPENING, TITLE)
    worth = rules.proof // (3 if ASIDE <= kind <= KICKER else 2 if is_doubtful else 1)
    return worth // 3 if _may_be_news(record, other, rules) else worth


@inline
def _may_be_news(record: Longs, other: Longs, rules: Suspecting) -> bool:
    """Whether the two are from different outlets, and within hours of each other."""
    is_recent = abs(record[TIME] - other[TIME]) <= rules.recent or not (
        record[TIME] and other[TIME]
    )
    return bool(is_recent and record[OUTLET] != other[OUTLET])
