"""Gold segmentations: reading them, aligning them to the surface, and scoring against them."""
