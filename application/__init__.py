"""Use cases, and the ports they own. No framework; numpy arrays may cross a port."""
