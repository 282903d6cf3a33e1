"""Lattices: their files, and the paths through them."""
