"""The settings that a recording shows outright, before any search."""
