"""What every Kafka client shares: settings, connections, topics and errors."""
