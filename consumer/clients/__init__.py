"""The clients on either side of the service: sending, embedding and following."""
