"""The best model within a number of n-grams, by growing and pruning (Siivola and others 2007)."""
