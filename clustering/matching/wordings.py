"""What only describing a story needs of each vertex."""

from collections.abc import Sequence

import numpy as np

from clustering.native.kernel import Ints, grown
from clustering.native.renumbering import Renumbering, more_places
from clustering.text.themes import WIDTH


class Wordings:
    """They are bulky, so they stay in their places when the vertices are renumbered."""

    def __init__(self) -> None:
        self._places: Ints = np.zeros(0, np.int32)
        self._words, self._names = np.zeros(0, object), np.zeros(0, object)
        self._themes: Ints = np.zeros((0, WIDTH), np.int32)

    def make_room(self, vertices: int) -> None:
        self._places = more_places(self._places, vertices)
        self._words, self._names = grown(self._words, vertices), grown(self._names, vertices)
        self._themes = grown(self._themes, vertices)

    def write(
        self, vertices: Ints, words: Sequence[str], names: Sequence[str], themes: Ints
    ) -> None:
        places = self._places[vertices]
        self._words[places], self._names[places], self._themes[places] = words, names, themes

    def words(self, vertices: Ints) -> list[str]:
        words: list[str] = self._words[self._places[vertices]].tolist()
        return words

    def names(self, vertices: Ints) -> list[str]:
        names: list[str] = self._names[self._places[vertices]].tolist()
        return names

    def themes(self, vertices: Ints) -> Ints:
        return self._themes.take(self._places[vertices], axis=0)

    def renumber(self, vertices: Renumbering) -> None:
        vertices.rotate(self._places)
