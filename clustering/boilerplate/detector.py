"""Finds the boilerplate of each new article in turn, and writes the article's fingerprint."""

import numpy as np

from clustering.boilerplate.fingerprints import (
    FIRST_ENTRY,
    IS_OPENING,
    MAX_SEGMENTS,
    TITLE_TERMS,
    ZERO_SCORE,
    Ring,
    bucket_of,
    entry_at,
    link,
    previous,
)
from clustering.boilerplate.scores import (
    COMPARED,
    MAX_FLASH_COPIES,
    NewArticles,
    is_flash_copy,
    score_of,
    set_term_bits,
    unrelated_title,
    update_scores,
)
from clustering.boilerplate.segments import (
    DASHED,
    DOCUMENT,
    IS_BOILERPLATE,
    KEY,
    KIND,
    OPENING,
    REMARK,
    SOURCE,
    START,
    STOP,
    TITLE,
    sample_terms,
    segment_key,
    text_segments,
)
from clustering.native.instructions import prefetch
from clustering.native.kernel import Ints, Longs, inline, kernel, wide
from clustering.recipe import BoilerplateParams
from clustering.text.lexicon import END

_MAX_LATE = MAX_FLASH_COPIES + COMPARED
"""When a segment becomes boilerplate, at most this many earlier occurrences are corrected.

That covers all the copies of a notice that passed for a flash.
"""


@kernel
def detect(
    ring: Ring,
    new: NewArticles,
    first: int,
    oldest: int,
    term_bits: Ints,
    params: BoilerplateParams,
) -> tuple[Longs, Longs]:
    """Write the fingerprints of the new articles, from number `first` on. `term_bits` is scratch.

    Returns their segments, and the late findings: an (article's number, row of the segments) pair
    for each earlier occurrence of a segment that has only now become boilerplate.
    """
    documents = len(new.headers)
    segments = np.empty((documents * MAX_SEGMENTS, IS_BOILERPLATE + 1), np.int64)
    edges = np.empty(2 * len(new.words), np.int32)
    earlier = np.empty((MAX_SEGMENTS, COMPARED), np.int64)
    late = [(0, 0)][:0]  # numba needs the type of an empty list.
    flash_titles = np.full(documents, -1, np.int64)
    count = part = 0
    for document in range(documents):
        parts = part
        while part < len(new.parts) and new.parts[part, DOCUMENT] == document:
            part += 1
        title = _bare_title(new, document, new.parts[parts:part])
        own = segments[count : count + MAX_SEGMENTS]
        own = own[: _find_segments(new, document, title, new.parts[parts:part], edges, own)]
        fingerprint = ring.fingerprints[(first + document) % len(ring.fingerprints)]
        for column in range(len(fingerprint)):
            fingerprint[column] = new.headers[document, column] if column < TITLE_TERMS else 0
        needs_scoring = _look_up(ring, own, oldest, earlier, fingerprint, params)
        sample_terms(new.words, title, own, new.attributes, fingerprint)
        is_flash = needs_scoring and new.flashes[document] > 0
        is_flash = is_flash and is_flash_copy(ring, own, earlier, oldest, fingerprint, params)
        if needs_scoring:
            set_term_bits(new, document, own, term_bits, needs_scoring)
            update_scores(ring, new, own, earlier, term_bits, fingerprint, is_flash, params)
            if is_flash:
                flash_titles[document] = unrelated_title(new, own, earlier, term_bits)
            set_term_bits(new, document, own, term_bits, not needs_scoring)
        for i in range(len(own)):
            own[i, IS_BOILERPLATE] = score_of(fingerprint[FIRST_ENTRY + i]) >= params.min_score
            position, found = earlier[i, 0] * own[i, IS_BOILERPLATE], 0
            while position and found < _MAX_LATE:
                if not 0 <= score_of(entry_at(ring, position)) < params.min_score:
                    break
                late.append((position // MAX_SEGMENTS, count + i))
                position, found = previous(ring, own[i, KEY], position, oldest), found + 1
        link(ring, first + document, first + document + 1)
        count += len(own)
    pairs = np.empty((len(late), 2), np.int64)
    for i, (number, segment) in enumerate(late):
        pairs[i, 0], pairs[i, 1] = number, segment
    _drop_titles(segments[:count], pairs, first, flash_titles)
    return segments[:count], pairs


@kernel
def _drop_titles(segments: Longs, late: Longs, first: int, titles: Longs) -> None:
    """Mark the unrelated titles of flashes, which would outweigh the text and keep copies apart.

    `titles` has each one's place among its article's segments, or -1. It is mutated: an article
    keeps its title if a later one has shown its text to be a notice.
    """
    for i in range(len(late)):
        if late[i, 0] >= first and segments[late[i, 1], KIND] < TITLE:
            titles[late[i, 0] - first] = -1
    for document in range(len(titles)):
        if titles[document] >= 0:
            start = np.searchsorted(segments[:, DOCUMENT], document)
            segments[start + titles[document], IS_BOILERPLATE] = True


@inline
def _bare_title(new: NewArticles, document: int, parts: Longs) -> Ints:
    """The title's words, less the parts at its ends that may name an outlet."""
    start, stop = new.bounds[2 * document + 1], new.bounds[2 * document + 2]
    for i in range(len(parts) - 1, -1, -1):
        if parts[i, START] > start:
            stop = parts[i, START]
        elif parts[i, KIND] != REMARK or len(parts) == 1:
            start = parts[i, STOP]
    while stop > start and new.words[stop - 1] == END:
        stop -= 1
    while stop > start and new.words[start] == END:
        start += 1
    return new.words[start:stop]


@kernel
def _find_segments(
    new: NewArticles, document: int, title: Ints, parts: Longs, edges: Ints, own: Longs
) -> int:
    start, middle, stop = new.bounds[2 * document : 2 * document + 3]
    count = text_segments(new.words[start:middle], title, new.attributes, edges, own)
    for i in range(count):
        own[i, START], own[i, STOP] = own[i, START] + start, own[i, STOP] + start
    if count:  # Where there is no text, nothing could show a title to be boilerplate.
        own[count, START], own[count, STOP], own[count, KIND] = middle, stop, TITLE
        own[count, KEY] = segment_key(new.words[middle:stop], new.attributes)
        count += own[count, KEY] != 0
    for i in range(len(parts)):
        for column in range(IS_BOILERPLATE):
            own[count + i, column] = parts[i, column]
    for i in range(count):
        own[i, DOCUMENT] = document
    return count + len(parts)


@kernel
def _look_up(
    ring: Ring,
    own: Longs,
    oldest: int,
    earlier: Longs,
    fingerprint: Longs,
    params: BoilerplateParams,
) -> bool:
    """Fill `earlier` with each segment's latest occurrences, and give it the last one's score.

    Returns whether any score may change.
    """
    for i in range(len(own)):
        prefetch(ring.latest, bucket_of(own[i, KEY]))
    needs_scoring = False
    for i in range(len(own)):
        key, kind = own[i, KEY], own[i, KIND]
        position = previous(ring, key, wide(0), oldest)
        score = score_of(entry_at(ring, position)) if position else 0
        score = 3 * params.min_score if kind == SOURCE else score
        fingerprint[FIRST_ENTRY + i] = key | IS_OPENING * (kind == OPENING) | score + ZERO_SCORE
        own[i, IS_BOILERPLATE] = is_proven = score >= params.min_score
        is_settled = is_proven and not TITLE <= kind <= DASHED  # Only those kinds can be cleared.
        needs_scoring |= position > 0 and not is_settled
        for nth in range(COMPARED):
            earlier[i, nth] = position
            position = previous(ring, key, position, oldest) if position and not is_proven else 0
    return needs_scoring
