"""The commands that work on raw text."""
