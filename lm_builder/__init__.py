"""Subword language models for speech recognition."""
