"""CSV and JSON Lines, from files and pipes."""
