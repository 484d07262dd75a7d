"""Lists the kernels that Python calls, with their arguments' types, so that they can be compiled
before the engine reaches them. `make manifest` writes the list, and a test keeps it true.
"""

from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

import msgspec
import numba
import numpy as np
from numba import types

from clustering.native.bundles import BundleType, bundle_type

PATH = Path(__file__).with_name("manifest.json")

Signature = tuple[Any, ...]


class Manifest(msgspec.Struct):
    """A type is `int64`, `int32 2 C`, `Record1 1 C readonly`, or a key of `tuples`."""

    kernels: dict[str, list[list[str]]] = {}
    tuples: dict[str, list[str]] = {}
    """Each one's class, and then its fields' types."""
    records: dict[str, list[tuple[str, str]]] = {}

    def add(self, kernel: str, signature: Signature) -> None:
        self.kernels.setdefault(kernel, []).append(list(map(self._named, signature)))

    def signatures(self, kernel: str) -> list[Signature]:
        return [tuple(map(self._typed, names)) for names in self.kernels.get(kernel, ())]

    def encode(self) -> bytes:
        """A line for each entry, so that a change is easy to see."""
        encode = msgspec.json.encode

        def lines(table: dict[str, Any]) -> bytes:
            return b",\n".join(b"%s: %s" % (encode(key), encode(table[key])) for key in table)

        tables = msgspec.structs.asdict(self).items()
        return b"{%s}\n" % b",\n".join(
            b'"%s": {\n%s\n}' % (n.encode(), lines(t)) for n, t in tables
        )

    def _named(self, kind: Any) -> str:
        if isinstance(kind, types.Array):
            access = "" if kind.mutable else " readonly"
            access += "" if kind.aligned else " unaligned"
            return f"{self._named(kind.dtype)} {kind.ndim} {kind.layout}{access}"
        if isinstance(kind, types.Record):
            return _key(self.records, "Record", [(n, kind.dtype[n].str) for n in kind.dtype.names])
        if isinstance(kind, types.BaseNamedTuple | BundleType):
            owner = kind.instance_class
            parts = [f"{owner.__module__}:{owner.__name__}", *map(self._named, kind.types)]
            return _key(self.tuples, owner.__name__, parts)
        return str(kind)

    def _typed(self, name: str) -> Any:
        if name in self.records:
            return numba.from_dtype(np.dtype(self.records[name], align=True))
        if name in self.tuples:
            address, *fields = self.tuples[name]
            owner, kinds = resolve_name(address), tuple(map(self._typed, fields))
            is_tuple = issubclass(owner, tuple)
            return (
                types.BaseTuple.from_types(kinds, owner) if is_tuple else bundle_type(owner, kinds)
            )
        if " " not in name:
            return numba.from_dtype(np.dtype(name))
        element, dimensions, layout, *marks = name.split()
        access = {"readonly": "readonly" in marks, "aligned": "unaligned" not in marks}
        return types.Array(self._typed(element), int(dimensions), layout, **access)


@cache
def listed() -> Manifest:
    return msgspec.json.decode(PATH.read_bytes(), type=Manifest)


def _key(table: dict[str, Any], stem: str, entry: object) -> str:
    number = 1
    while table.setdefault(f"{stem}{number}", entry) != entry:
        number += 1
    return f"{stem}{number}"
