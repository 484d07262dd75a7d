"""ICSD, and the other ways to cover a changing graph with clusters."""
