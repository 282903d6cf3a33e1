"""The commands that cut and analyse words."""
