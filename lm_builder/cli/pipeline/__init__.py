"""The commands that run recipes."""
