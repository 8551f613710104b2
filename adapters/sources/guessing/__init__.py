"""Which column holds which measure, where no mapping says so."""
