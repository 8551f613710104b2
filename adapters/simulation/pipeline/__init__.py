"""The pipeline's rules, compiled."""
