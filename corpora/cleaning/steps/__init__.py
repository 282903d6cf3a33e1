"""The changes that cleaning makes to a passage, each with its own rules."""
