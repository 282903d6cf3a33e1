"""Estimating Kneser-Ney models from counts."""
