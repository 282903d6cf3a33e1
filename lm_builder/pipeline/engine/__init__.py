"""Running steps: cached, in order, and on several workers."""
