"""Turns the fields that users have into documents, for the commands and for `Clusterer`."""
