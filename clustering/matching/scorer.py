"""A small network that judges from the evidence whether two documents tell one event.

`python -m benchmarks.scorer` fits its weights, which are in scorer.json.
"""

from functools import cache
from importlib.resources import files

import msgspec
import numpy as np
from numpy.typing import NDArray

from clustering.native.bundles import Bundle
from clustering.native.kernel import lean

UNITS = 32
Weights = NDArray[np.float32]

_STRIDE = 4
"""So many features are summed in registers. The number of features is a multiple of it."""


class Scorer(Bundle):
    """One hidden layer of rectified units."""

    inner: Weights
    """By feature and unit. The last row is the units' biases."""
    outer: Weights
    """By unit. The last is the bias."""


@cache
def shipped() -> Scorer:
    weights = msgspec.json.decode(files(__package__).joinpath("scorer.json").read_bytes())
    assert len(weights["inner"]) % _STRIDE == 1
    return Scorer(*(np.array(weights[layer], np.float32) for layer in Scorer.__struct_fields__))


@lean
def log_odds(scorer: Scorer, evidence: Weights, units: Weights) -> float:
    """`units` is scratch. Each is summed in one order, so every machine gets the same result."""
    inner, outer = scorer.inner, scorer.outer
    for unit in range(len(units)):
        units[unit] = inner[len(inner) - 1, unit]
    for first in range(0, len(inner) - _STRIDE, _STRIDE):
        a, b, c, d = evidence[first : first + _STRIDE]
        of_a, of_b, of_c, of_d = inner[first], inner[first + 1], inner[first + 2], inner[first + 3]
        for i in range(len(units)):
            units[i] = units[i] + a * of_a[i] + b * of_b[i] + c * of_c[i] + d * of_d[i]
    total = outer[-1]
    for unit in range(len(units)):
        total += outer[unit] * max(units[unit], np.float32(0))
    return float(total)
