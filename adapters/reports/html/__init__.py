"""Results as pages with no scripts and nothing to fetch."""
