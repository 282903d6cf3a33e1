"""Neural language models over subword units."""
