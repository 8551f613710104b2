"""The `aepo` command."""
