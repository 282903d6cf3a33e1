"""Acoustic models from the Hugging Face hub or from a folder."""
