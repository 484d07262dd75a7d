"""Gives vertices that an earlier recipe made the terms that their words have now."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from clustering.matching.vertex_rows import WORDS
from clustering.model.rows import VertexRow
from clustering.native.lists import KEY, VALUE
from clustering.text.lexicon import term_hashes


def may_be_respelt(words: str, code: str) -> bool:
    return code != "en" or not words.isascii()


def respelt(rows: Sequence[VertexRow], languages: Sequence[str]) -> list[VertexRow]:
    """Mutates the rows, and returns those that changed.

    A row spells only its heaviest terms. Any other term changes if some row spells it.
    """
    vectors = [np.frombuffer(row.terms, "<i4").reshape(-1, 2).copy() for row in rows]
    spellings = defaultdict[str, dict[int, str]](dict)
    for row, code, vector in zip(rows, languages, vectors, strict=True):
        words = row.words.split()
        if len(words) >= min(WORDS, (vector[:, VALUE] > 0).sum()):  # An erasure can leave gaps.
            spellings[code].update(zip(vector[:, KEY].tolist(), words, strict=False))
    new_terms = {
        code: dict(zip(spelt, term_hashes("\n".join(spelt.values()), code).tolist(), strict=False))
        for code, spelt in spellings.items()
    }

    changed = []
    for row, code, vector in zip(rows, languages, vectors, strict=True):
        held = set(terms := vector[:, KEY].tolist())
        for place, term in enumerate(terms):
            if (new := new_terms.get(code, {}).get(term, term)) not in held:
                vector[place, KEY] = new
                held.add(new)
        if len(held) > len(terms):
            row.terms = vector.tobytes()
            changed.append(row)
    return changed
