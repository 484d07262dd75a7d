"""From the input's partitions to batches."""
