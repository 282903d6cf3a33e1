"""An acoustic model's own pieces as the units of a model."""
