"""Decides which records count, and when: admission, the clock and steps."""
