"""The shadow sidecar."""
