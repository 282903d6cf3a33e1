"""Searching for the best model: `build`, and `search: true` in a recipe."""
