"""Finds what a new document is like: the index, similarity, reprints and roundups."""
