"""Compiling hot loops with Numba, and the small functions that they share."""
