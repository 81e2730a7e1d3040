"""The port on confluent-kafka."""
