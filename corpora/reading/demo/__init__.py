"""Small model-written texts that come with the package."""
