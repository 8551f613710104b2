"""On call: a page about a simulated payment system, and an engineer's tools."""
