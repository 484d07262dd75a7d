"""Joins stories into storylines, which outlive the window. `weaver.py` is the whole interface."""
