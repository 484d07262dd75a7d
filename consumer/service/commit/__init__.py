"""From a batch to one Kafka transaction, and from there to Redis."""
