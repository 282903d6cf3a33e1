"""Marked morphs: the units that language models see."""
