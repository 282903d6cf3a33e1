"""The methods that learn from gold morphs."""
