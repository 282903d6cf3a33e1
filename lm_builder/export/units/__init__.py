"""A model's units as decoders need them: their spellings, legal joins and `<unk>`."""
