"""Sharing work out: among threads, and in shards among processes."""
