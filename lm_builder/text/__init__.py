"""Preparing training text: cleaning it, and choosing what to keep of it."""
