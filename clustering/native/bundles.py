"""Arrays and numbers that kernels take as one pointer.

numba takes a named tuple apart at every call, from Python and between kernels. For tuples of dozens
of arrays, that is most of the compiler's work and much of a small batch's.
"""

from array import array
from functools import cache, cached_property
from itertools import accumulate
from operator import index
from struct import Struct as Format
from typing import Any, Self, dataclass_transform

import numba
import numpy as np
from llvmlite import ir
from msgspec import Struct, structs
from numba import extending, types
from numba.core.typing.templates import AttributeTemplate

_WORD = ir.IntType(64)
_FLOAT = Format("d")


@dataclass_transform(frozen_default=True)
class Bundle(Struct, frozen=True, dict=True):
    """Its fields are arrays, Python's numbers, bundles, and tuples of arrays and integers.

    A kernel reads them by name. It cannot make a bundle, nor return a view of one's arrays.
    """

    def _replace(self, **changes: Any) -> Self:
        """As a named tuple's, but itself if nothing changes, since it is laid out only once."""
        for name, value in changes.items():
            if value is not getattr(self, name):
                return structs.replace(self, **changes)
        return self

    @cached_property
    def _numba_type_(self) -> Any:
        return bundle_type(type(self), tuple(map(_type_of, structs.astuple(self))))

    @cached_property
    def _address(self) -> int:
        # Two threads may come here at once, and both must take the memory that is kept.
        memory = vars(self).setdefault("_memory", array("q", _words(structs.astuple(self))))
        return int(memory.buffer_info()[0])


class BundleType(types.Type):  # type: ignore[misc]
    def __init__(self, owner: type[Bundle], kinds: tuple[Any, ...]) -> None:
        self.instance_class, self.types = owner, kinds
        super().__init__(owner.__name__)

    @property
    def key(self) -> tuple[Any, ...]:
        return self.instance_class, self.types

    @property
    def mangling_args(self) -> tuple[str, tuple[Any, ...]]:
        return self.name, ()

    def place(self, field: str) -> int:
        return self.instance_class.__struct_fields__.index(field)


bundle_type = cache(BundleType)


def _type_of(value: Any) -> Any:
    if isinstance(value, Bundle):
        return value._numba_type_
    if not isinstance(value, np.ndarray):
        return numba.typeof(value)
    # numba's own way takes ten times as long.
    key = value.dtype, value.ndim, value.flags.num
    return _ARRAY_TYPES.get(key) or _ARRAY_TYPES.setdefault(key, numba.typeof(value))


_ARRAY_TYPES: dict[object, Any] = {}


def _words(value: Any) -> list[int]:
    """A value as numba lays it out. An array has no owner there, as its bundle keeps it alive."""
    if isinstance(value, np.ndarray):
        return [0, 0, value.size, value.itemsize, value.ctypes.data, *value.shape, *value.strides]
    if isinstance(value, Bundle):
        return [value._address]
    if isinstance(value, tuple):
        return [word for part in value for word in _words(part)]
    return array("q", _FLOAT.pack(value)).tolist() if isinstance(value, float) else [index(value)]


def _width(kind: Any) -> int:
    if isinstance(kind, types.BaseTuple):
        return sum(map(_width, kind.types))
    return int(5 + 2 * kind.ndim) if isinstance(kind, types.Array) else 1


@extending.register_model(BundleType)
class _Model(extending.models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, models: Any, kind: BundleType) -> None:
        super().__init__(models, kind, _WORD.as_pointer())


@extending.infer_getattr
class _Fields(AttributeTemplate):  # type: ignore[misc]
    key = BundleType

    def generic_resolve(self, kind: BundleType, field: str) -> Any:
        return kind.types[kind.place(field)]


@extending.lower_getattr_generic(BundleType)  # type: ignore[untyped-decorator]
def _read(context: Any, builder: Any, kind: BundleType, start: Any, field: str) -> Any:
    *_, offset = accumulate(map(_width, kind.types[: kind.place(field)]), initial=0)
    model = context.data_model_manager[kind.types[kind.place(field)]]
    place = builder.gep(start, [_WORD(offset)], inbounds=True)
    stored = builder.load(builder.bitcast(place, model.get_data_type().as_pointer()))
    stored.set_metadata("invariant.load", builder.module.add_metadata([]))
    return model.from_data(builder, stored)


@extending.unbox(BundleType)  # type: ignore[untyped-decorator]
def _unbox(_: BundleType, bundle: Any, unboxing: Any) -> Any:
    python, builder = unboxing.pyapi, unboxing.builder
    address = python.object_getattr_string(bundle, "_address")
    start = builder.alloca(_WORD.as_pointer())
    with builder.if_then(builder.icmp_unsigned("!=", address, address.type(None))):
        builder.store(builder.bitcast(python.long_as_voidptr(address), _WORD.as_pointer()), start)
        python.decref(address)
    return extending.NativeValue(builder.load(start), python.c_api_error())
