"""The pipeline as a learning environment: customers, fraud, a bank and money around the queues."""
