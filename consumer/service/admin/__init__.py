"""The `starwire stream` commands: looking at a stream, and repairing it."""
