"""The console's path from a pipeline's exports to a decision."""
