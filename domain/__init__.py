"""The rules. Standard library only: no I/O, clock or random generator."""
