"""A second pass: ranking n-best lists and lattices anew with any model."""
