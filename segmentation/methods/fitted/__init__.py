"""Morphs that are cut to suit an n-gram model."""
