"""The hybrid analyzer: rules first, then a neural model, then Morfessor."""
