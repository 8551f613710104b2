"""The rail's own rules, compiled to run thousands of episodes at once."""
