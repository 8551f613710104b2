"""What the rules of every environment share: tasks, time steps, luck and errors."""
