"""The real servers. Each is a context manager on a folder, and takes free ports."""
