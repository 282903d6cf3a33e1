"""Text in: readers, normalisation, splits, and the plumbing that every layer shares."""
