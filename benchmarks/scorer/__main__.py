"""Fits the scorer and writes its weights.

Given the names of sources, it leaves them out. Run `benchmarks.quality` then, to see what the
scorer is worth on news that it has not seen.
"""

import sys

from benchmarks.scorer.datasets import datasets
from benchmarks.scorer.pairs import pairs_in
from benchmarks.scorer.training import fitted, save
from clustering.recipe import SHIPPED_SCORER

chosen = (dataset for dataset in datasets() if dataset.source not in sys.argv[1:])
save(fitted([(dataset.source, pairs_in(dataset)) for dataset in chosen]), SHIPPED_SCORER)
