"""Entropy pruning."""
