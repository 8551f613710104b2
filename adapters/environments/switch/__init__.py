"""The pipeline as an environment: its schemas, options, prompt and compiled batches."""
