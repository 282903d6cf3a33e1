"""Counting n-grams in bounded memory."""
