"""Vertices, edges and marks."""
