"""Kneser-Ney smoothing in which a small network, fitted on held-out text, sets each discount."""
