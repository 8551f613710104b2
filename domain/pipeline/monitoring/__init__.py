"""What a group's readings show: its wait, its state and its incidents."""
