"""The files of n-gram models and of their texts."""
