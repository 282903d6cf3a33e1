"""Measures that can be compared across segmentations."""
