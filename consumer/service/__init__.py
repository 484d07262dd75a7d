"""The running service. Read `leadership/leader.py` first: it follows a batch from poll to Redis."""
