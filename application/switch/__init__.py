"""Use cases that only `aepo/Pipeline-v0` has."""
