"""Playing episodes of any environment, one at a time or many in lockstep."""
