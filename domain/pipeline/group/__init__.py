"""A consumer group as Kafka runs it: a queue for each partition, and members that poll them."""
