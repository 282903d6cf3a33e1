"""A model in the files that other decoders read."""
