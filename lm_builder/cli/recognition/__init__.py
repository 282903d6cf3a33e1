"""The commands that work with a recognizer."""
