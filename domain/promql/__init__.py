"""PromQL. A query is lowered once against known series, and the machine runs it at any time."""
