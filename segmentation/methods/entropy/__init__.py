"""Unsupervised segmentation: cutting where character models are unsure what comes next."""
