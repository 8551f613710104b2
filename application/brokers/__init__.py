"""Consumer groups as the brokers know them, read again and again."""
