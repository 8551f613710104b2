"""Plays a recording's traffic under other runbooks."""
