"""One module per command. `cli/entry.py` imports each only when it runs."""
