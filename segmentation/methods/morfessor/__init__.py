"""Morfessor: morphs that describe a word list most briefly."""
