"""A histogram that takes many observations at once, which prometheus-client's own does not."""

import threading
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray
from prometheus_client.core import CollectorRegistry, HistogramMetricFamily
from prometheus_client.registry import Collector


class Tally:
    """One series."""

    def __init__(self, bounds: Sequence[float]) -> None:
        self._bounds = bounds
        self._counts = np.zeros(len(bounds) + 1, np.int64)
        self._sum = 0.0
        self._lock = threading.Lock()

    def observe(self, values: NDArray[np.float64]) -> None:
        counts = np.bincount(np.searchsorted(self._bounds, values), minlength=len(self._counts))
        with self._lock:
            self._counts += counts
            self._sum += float(values.sum())

    def read(self) -> tuple[list[tuple[str, float]], float]:
        names = [*(str(float(bound)) for bound in self._bounds), "+Inf"]
        with self._lock:
            return list(zip(names, np.cumsum(self._counts).tolist(), strict=True)), self._sum


class BulkHistogram(Collector):
    def __init__(
        self,
        name: str,
        meaning: str,
        labels: Sequence[str],
        registry: CollectorRegistry,
        buckets: Sequence[float],
    ) -> None:
        self._name, self._meaning, self._labels, self._bounds = name, meaning, labels, buckets
        self._series: dict[tuple[str, ...], Tally] = {}
        registry.register(self)

    def labels(self, *values: str) -> Tally:
        return self._series.setdefault(values, Tally(self._bounds))

    def collect(self) -> Iterator[HistogramMetricFamily]:
        family = HistogramMetricFamily(self._name, self._meaning, labels=self._labels)
        for values, tally in self._series.copy().items():
            family.add_metric(values, *tally.read())
        yield family
