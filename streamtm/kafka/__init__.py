"""The Kafka worker. Only the modules in `client` know the client library."""
