"""Every metric, declared once. Each has the label `stream`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from time import perf_counter
from typing import Any, Generic, TypeVar, get_args, overload

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector

from clustering.model.edits import Status
from clustering.model.events import EventType
from consumer.service.histograms import BulkHistogram

Kind = TypeVar("Kind", Counter, Gauge, Histogram, BulkHistogram)

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10)
_LATENCIES = (0.01, 0.025, 0.05, 0.075, 0.1, 0.15, 0.25, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 3600)
_SIZES = (1, 3, 10, 30, 100, 300, 1000, 3000, 10_000, 30_000, 100_000)
STAGES = (
    "decode",
    "analyse",
    "join",
    "cover",
    "stories",
    "events",
    "storylines",
    "encode",
    "kafka",
    "redis",
)


class _Metric(Generic[Kind]):
    """Declares a metric under its attribute's name. On an instance it gives the stream's series."""

    def __init__(self, kind: type[Kind], meaning: str, **options: Any) -> None:
        self.kind: type[Kind] = kind
        self.meaning = meaning
        self.label: tuple[str, Sequence[str]] | None = options.pop("label", None)
        self._options = options

    def __set_name__(self, _owner: type, attribute: str) -> None:
        self.attribute = attribute
        self.name = f"starwire_{attribute}" + "_total" * (self.kind is Counter)

    def register(self, registry: CollectorRegistry) -> Kind:
        labels = ["stream", *(self.label or ())[:1]]
        return self.kind(self.name, self.meaning, labels, registry=registry, **self._options)

    @overload
    def __get__(self, metrics: None, _owner: type) -> "_Metric[Kind]": ...
    @overload
    def __get__(self, metrics: "StreamMetrics", _owner: type) -> Kind: ...
    def __get__(self, metrics: "StreamMetrics | None", _owner: type) -> Any:
        return self if metrics is None else metrics.series[self.attribute, None]


class StreamMetrics:
    record_latency_seconds = _Metric(
        BulkHistogram,
        "From a record's Kafka timestamp to the commit of its batch.",
        buckets=_LATENCIES,
    )
    stage_seconds = _Metric(
        Histogram, "The time a batch spends in a stage.", buckets=_SECONDS, label=("stage", STAGES)
    )
    batch_records = _Metric(Histogram, "Input records in a batch.", buckets=_SIZES)
    region_vertices = _Metric(Histogram, "Vertices that a batch re-clustered.", buckets=_SIZES)
    records = _Metric(
        Counter, "Input records committed.", label=("outcome", ("applied", "unchanged", "dead"))
    )
    unmatched_retractions = _Metric(Counter, "Retractions of ids that are not remembered.")
    events = _Metric(Counter, "Events committed.", label=("type", get_args(EventType)))
    storyline_events = _Metric(
        Counter, "Storyline events of committed batches.", label=("type", get_args(EventType))
    )
    edit_records = _Metric(
        Counter,
        "Edits and undoings taken, and dead letters for edits.",
        label=("outcome", ("edit", "undo", "refused")),
    )
    batches = _Metric(Counter, "Batches committed.")
    recoveries = _Metric(Counter, "Times an error made this instance restore its state.")
    redis_rewrites = _Metric(Counter, "Times Redis had a gap and was rewritten from the changelog.")
    redis_errors = _Metric(Counter, "Failed attempts to bring Redis up to date.")
    leader = _Metric(Gauge, "1 on the instance that publishes the stream.")
    standby = _Metric(Gauge, "1 on an instance that holds the state, ready to take over.")
    stopped = _Metric(Gauge, "1 while the stream waits for a person. The log says why.")
    lag_records = _Metric(Gauge, "Input offsets not yet taken into a batch.")
    blocked_seconds = _Metric(
        Gauge, "How long an open transaction or the schema registry has held up the input."
    )
    changelog_lag_records = _Metric(Gauge, "Changelog offsets that a standby has yet to read.")
    redis_lag_batches = _Metric(Gauge, "Committed batches that Redis does not have yet.")
    redis_up = _Metric(Gauge, "1 on a leader whose latest call to Redis succeeded.")
    live_documents = _Metric(Gauge, "Documents inside the window.")
    remembered_documents = _Metric(Gauge, "Expired documents within the retention period.")
    vertices = _Metric(Gauge, "Vertices of the graph. Reprints share one.")
    edges = _Metric(Gauge, "Edges of the graph.")
    centres = _Metric(Gauge, "Vertices that are the centre of a star.")
    open_clusters = _Metric(Gauge, "Clusters that have a live member.")
    open_storylines = _Metric(Gauge, "Storylines that a story can join.")
    dormant_storylines = _Metric(Gauge, "Open storylines that have no open story.")
    edits = _Metric(Gauge, "Edits that the stream holds.", label=("status", get_args(Status)))
    window_seconds = _Metric(Gauge, "The window that is set; 0 for none.")
    effective_window_seconds = _Metric(Gauge, "The window, as the cap on documents shortens it.")
    watermark_timestamp_seconds = _Metric(Gauge, "The stream's event time.")

    def __init__(self, families: dict[str, Any], stream: str) -> None:
        self.series: dict[tuple[str, str | None], Any] = {}
        for metric in _DECLARED:
            for value in metric.label[1] if metric.label else [None]:
                series = families[metric.attribute].labels(*filter(None, [stream, value]))
                self.series[metric.attribute, value] = series

    def count(self, counter: _Metric[Counter], label: str, amount: int) -> None:
        self.series[counter.attribute, label].inc(amount)

    def show(self, gauge: _Metric[Gauge], values: Mapping[Any, int]) -> None:
        for label in gauge.label[1] if gauge.label else ():
            self.series[gauge.attribute, label].set(values.get(label, 0))

    def spent(self, stage: str, seconds: float) -> None:
        self.series["stage_seconds", stage].observe(seconds)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        started = perf_counter()
        yield
        self.spent(stage, perf_counter() - started)

    def observe_latencies(self, timestamps: Sequence[int], now: int) -> None:
        """In bulk, as `observe` for each record would cost a tenth of the whole service."""
        times = np.array(timestamps, np.int64)
        seconds = np.maximum(now - times[times >= 0], 0) / 1000
        self.series["record_latency_seconds", None].observe(seconds)

    def clear_gauges(self) -> None:
        """For when the state is dropped: they would otherwise double the next leader's."""
        for series in self.series.values():
            if isinstance(series, Gauge):
                series.set(0)


_DECLARED = [value for value in vars(StreamMetrics).values() if isinstance(value, _Metric)]


class Metrics:
    def __init__(self) -> None:
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._families = {metric.attribute: metric.register(self.registry) for metric in _DECLARED}

    def of(self, stream: str) -> StreamMetrics:
        return StreamMetrics(self._families, stream)


def reference() -> str:
    """The metrics as a Markdown table."""
    lines = ["| Metric | Kind | Meaning |", "|---|---|---|"]
    for metric in _DECLARED:
        values = f" `{metric.label[0]}`: {', '.join(metric.label[1])}." if metric.label else ""
        kind = metric.kind.__name__.removeprefix("Bulk").lower()
        lines.append(f"| `{metric.name}` | {kind} | {metric.meaning}{values} |")
    return "\n".join(lines) + "\n"
