"""Alert triage: tell real incidents from noise before they cascade."""
