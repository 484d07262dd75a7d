"""Where the ids of forgotten stories lead, while a story that they joined is remembered."""

from collections import defaultdict
from collections.abc import Mapping

from clustering.lineage import birth_of
from clustering.model.rows import REDIRECT

_MAX_IDS = 1000
"""The most that lead to one story, so that a story which never ends takes bounded room."""


class Redirects:
    def __init__(self, learned: Mapping[str, bytes | None]) -> None:
        self._by_target: defaultdict[str, list[str]] = defaultdict(list)
        self._changed: dict[str, bytes | None] = {}
        for name, target in learned.items():
            if name.startswith(REDIRECT) and target:
                self._by_target[target.decode()].append(name.removeprefix(REDIRECT))

    def start_batch(self) -> None:
        self._changed = {}

    def forget(self, following: Mapping[str, str | None]) -> None:
        """`following` has each story that goes, with the remembered one that it leads to."""
        for id_, target in following.items():
            ids = self._by_target.pop(id_, [])
            if target:
                self._changed |= {REDIRECT + one: target.encode() for one in (id_, *ids)}
                ids = sorted([id_, *ids, *self._by_target[target]], key=birth_of)
                ids, self._by_target[target] = ids[:-_MAX_IDS], ids[-_MAX_IDS:]
            for one in ids:
                self._changed[REDIRECT + one] = None

    def rows(self, *, changed: bool) -> dict[str, bytes | None]:
        """The rows to store: all of them, or those that this batch changed."""
        every = self._by_target.items()
        if changed:
            return self._changed
        return {REDIRECT + id_: target.encode() for target, ids in every for id_ in ids}
