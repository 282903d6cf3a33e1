"""Models over an acoustic model's own pieces, and the decoders that take only those."""
