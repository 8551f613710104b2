"""What the console's backtest screens share: a mapping as a form, and a plot of what it read."""
