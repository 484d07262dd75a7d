"""Gradient descent with Adam (Kingma and Ba 2015) on the likelihood of pairs.

In overlaid stretches the likelihood is that of a pair's being from both. If it tells one event with
probability p, and unrelated pairs are from both with odds r, its odds are r(1 - p).
"""

import numpy as np
from scipy.special import expit

from benchmarks.scorer.pairs import Pairs
from clustering.matching.scorer import UNITS, Scorer

_BATCH, _EPOCHS, _RATE, _SHRINKAGE = 1024, 30, 0.015, 3e-4


def fitted(samples, seed=0):
    evidence, is_same, crossing = Pairs(*map(np.concatenate, zip(*samples, strict=True)))
    mean, deviation = evidence.mean(axis=0), evidence.std(axis=0)
    inputs = np.column_stack([(evidence - mean) / deviation, np.ones(len(evidence), np.float32)])
    rng = np.random.default_rng(seed)
    inner, outer = layers = [
        rng.normal(0, 0.15, shape).astype(np.float32)
        for shape in ((inputs.shape[1], UNITS), UNITS + 1)
    ]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    steps = _EPOCHS * len(inputs) // _BATCH
    for step in range(1, steps + 1):
        batch = rng.integers(len(inputs), size=_BATCH)
        slopes = _slopes(inner, outer, inputs[batch], is_same[batch], crossing[batch])
        for layer, slope, (first, second) in zip(layers, slopes, moments, strict=True):
            slope[:-1] += _SHRINKAGE * layer[:-1]
            first += 0.1 * (slope - first)
            second += 0.01 * (slope**2 - second)
            stride = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
            layer -= _RATE * (1 - step / steps) * stride
    inner[:-1] /= deviation[:, None]
    inner[-1] -= mean @ inner[:-1]
    return Scorer(inner, outer)


def _slopes(inner, outer, inputs, is_same, crossing):
    units = np.maximum(inputs @ inner, 0)
    p = expit(units @ outer[:-1] + outer[-1])
    overlaid = (1 - is_same) * p - crossing * p * (1 - p) / (1 + crossing * (1 - p))
    errors = np.where(crossing > 0, overlaid, p - is_same) / len(p)
    return inputs.T @ (np.outer(errors, outer[:-1]) * (units > 0)), np.append(
        errors @ units, errors.sum()
    )
