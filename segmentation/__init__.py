"""Words to morphs: segmenters, marking and rejoining."""
