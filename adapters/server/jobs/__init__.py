"""Work of seconds that belongs to no session, and so can be done in another process."""
