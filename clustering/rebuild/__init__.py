"""Clusters a stream's input again, and works out the least that subscribers must be told.

`reclustering.py` has the steps. All of it works on rows, and on nothing inside the engine.
"""
