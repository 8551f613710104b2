"""Every group of a source: what is at risk, what is wasted, and why it broke."""
