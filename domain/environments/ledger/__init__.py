"""Ledger repair: make the books balance on a budget, when one fix can break other entries."""
