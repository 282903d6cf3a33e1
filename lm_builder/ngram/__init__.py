"""Back-off n-gram models: estimation, pruning, mixing, ARPA files and scoring."""
