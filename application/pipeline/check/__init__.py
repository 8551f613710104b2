"""Holds the manifests and alert rules of a repository to their groups' limits."""
