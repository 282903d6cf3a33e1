"""The best model within a number of n-grams."""
