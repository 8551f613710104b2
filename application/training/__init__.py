"""Learning policies."""
