"""Root-cause repair: find what broke from ambiguous symptoms, and fix it in order."""
