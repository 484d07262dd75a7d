"""Streams that an earlier release began, and this one goes on with."""
