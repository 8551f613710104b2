"""From a stream's values to each group's snapshots."""
