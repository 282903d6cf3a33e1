"""From a model folder into decoders, and from their output back to words."""
