"""Models that are built from a neural and an n-gram model."""
