"""Canonical segmentation: the underlying morphemes of a word, aligned back to cuts."""
