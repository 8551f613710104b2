"""The browser's console."""
