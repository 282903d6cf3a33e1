"""Fitting a model anew: to a size, to held-out text, or to a mixture."""
