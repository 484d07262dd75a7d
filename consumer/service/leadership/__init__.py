"""Who leads a stream, how it comes to, and the leader's loop."""
