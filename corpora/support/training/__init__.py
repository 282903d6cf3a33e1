"""The one torch training loop, for segmenters and language models alike."""
