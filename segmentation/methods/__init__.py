"""The ways to cut words into morphs."""
