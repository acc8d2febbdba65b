"""The lumen and wall of every bronchus, on cross-sections."""
