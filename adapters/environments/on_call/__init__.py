"""On call: its compiled engine and its registration."""
