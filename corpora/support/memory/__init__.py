"""The memory limit, and data that lies on disk to keep within it."""
