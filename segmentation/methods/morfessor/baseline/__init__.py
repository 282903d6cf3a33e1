"""Training Morfessor Baseline."""
