"""The running system in numbers. These rules are compiled, and know no cause by name."""
