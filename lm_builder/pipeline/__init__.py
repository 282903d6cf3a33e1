"""Recipes: their schema, their plan of steps, the step cache and the runner."""
