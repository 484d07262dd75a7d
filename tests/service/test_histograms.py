import numpy as np
from prometheus_client import CollectorRegistry, Histogram

from consumer.service.histograms import BulkHistogram


def test_it_gives_the_samples_of_the_librarys_own_histogram():
    values, bounds = [0, 0.25, 0.5, 1, 1.5, 99], (0.25, 1, 30)
    bulk = BulkHistogram("wait", "Waits.", ["stream"], CollectorRegistry(), bounds)
    plain = Histogram("wait", "Waits.", ["stream"], registry=None, buckets=bounds)
    for part in (values[:2], [], values[2:]):
        bulk.labels("news").observe(np.array(part, float))
    for value in values:
        plain.labels("news").observe(value)
    [ours], [theirs] = bulk.collect(), plain.collect()
    assert ours.samples == [sample for sample in theirs.samples if sample.name != "wait_created"]
