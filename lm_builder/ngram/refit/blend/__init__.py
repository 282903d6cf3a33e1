"""One model from real and sampled text."""
