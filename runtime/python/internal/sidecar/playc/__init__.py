"""The sidecar: runs controller plugins for playc, on an installed ansible-core."""
