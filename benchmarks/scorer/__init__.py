"""Fits the weights in clustering/matching/scorer.json."""
