"""Which column or query holds which measure."""
