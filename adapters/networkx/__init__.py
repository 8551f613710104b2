"""Graph analysis for a forensic case."""
