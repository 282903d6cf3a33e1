"""More stems for a `.dix`: those that a user lists, and those that a text bears out."""
