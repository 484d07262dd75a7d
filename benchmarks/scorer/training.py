"""Gradient descent with Adam (Kingma and Ba 2015) on the likelihood of pairs.

In overlaid periods the likelihood is that of a pair's being from both. If it tells one event with
probability p, and unrelated pairs are from both with odds r, its odds are r(1 - p).

The sources disagree on how broad a story is. Each has an intercept of its own while the network is
fitted, so that the network learns the evidence and not the source. The scorer takes their mean.
"""

import json

import numpy as np
from msgspec.structs import asdict
from scipy.special import expit

from benchmarks.scorer.datasets import SHARES
from clustering.matching.scorer import UNITS, Scorer

_BATCH, _STEPS, _LEARNING_RATE, _WEIGHT_DECAY, _INTERCEPT_DECAY = 512, 4000, 0.015, 3e-4, 0.01
_NOISE = 0.25
"""In deviations of each feature. It smooths the network where no source has any pair."""


def fitted(samples, seed=0):
    """`samples` has a (source, pairs) for each dataset. Every source has its share of SHARES."""
    features, is_same, cross_odds = map(np.concatenate, zip(*(p for _, p in samples), strict=True))
    names, sources = np.unique([source for source, _ in samples], return_inverse=True)
    sources = sources.repeat([len(pairs.is_same) for _, pairs in samples])
    shares = np.array([SHARES.get(name, 1.0) for name in names])
    shares /= shares.sum()
    mean, deviation = features.mean(axis=0), features.std(axis=0)
    assert deviation.all(), "a feature is constant in these samples"
    inputs = np.column_stack([(features - mean) / deviation, np.ones(len(features), np.float32)])
    rng = np.random.default_rng(seed)
    inner, outer, intercepts = layers = [
        rng.normal(0, 0.15, shape).astype(np.float32)
        for shape in ((inputs.shape[1], UNITS), UNITS + 1, len(names))
    ]
    moments = [np.zeros((2, *layer.shape), np.float32) for layer in layers]
    batches = rng.choice(len(inputs), (_STEPS, _BATCH), p=(shares / np.bincount(sources))[sources])
    for step, batch in enumerate(batches, 1):
        noisy = inputs[batch]
        noisy[:, :-1] += _NOISE * rng.standard_normal((_BATCH, len(mean)), np.float32)
        units = np.maximum(noisy @ inner, 0)
        p = expit(units @ outer[:-1] + outer[-1] + intercepts[sources[batch]])
        errors = _errors(p, is_same[batch], cross_odds[batch])
        pull = _INTERCEPT_DECAY * shares * intercepts
        gradients = (
            noisy.T @ (np.outer(errors, outer[:-1]) * (units > 0)) + _decay(inner),
            np.append(errors @ units, errors.sum()) + _decay(outer),
            np.bincount(sources[batch], errors, len(names)) + pull,
        )
        for layer, gradient, (first, second) in zip(layers, gradients, moments, strict=True):
            first += 0.1 * (gradient - first)
            second += 0.01 * (gradient**2 - second)
            update = first / (1 - 0.9**step) / (np.sqrt(second / (1 - 0.99**step)) + 1e-8)
            layer -= _LEARNING_RATE * (1 - step / _STEPS) * update
    inner[:-1] /= deviation[:, None]
    inner[-1] -= mean @ inner[:-1]
    outer[-1] += shares @ intercepts
    return Scorer(inner, outer)


def save(scorer, path):
    layers = {name: np.round(w.astype(float), 4).tolist() for name, w in asdict(scorer).items()}
    path.write_text(json.dumps(layers).replace("], ", "],\n") + "\n")


def _errors(p, is_same, cross_odds):
    """The derivative of the mean loss by each pair's log odds."""
    overlaid = (1 - is_same) * p - cross_odds * p * (1 - p) / (1 + cross_odds * (1 - p))
    return np.where(cross_odds > 0, overlaid, p - is_same) / len(p)


def _decay(layer):
    """Its last row, the biases, does not decay."""
    return _WEIGHT_DECAY * np.concatenate([layer[:-1], 0 * layer[-1:]])
