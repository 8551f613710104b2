"""Where jobs run: in this machine's processes, or on a Ray cluster."""
