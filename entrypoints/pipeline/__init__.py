"""What the command line, the console and `aepo.pipeline` share."""
