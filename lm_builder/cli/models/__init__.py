"""The commands that train and query single models."""
