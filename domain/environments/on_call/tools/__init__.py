"""What each tool shows or does."""
