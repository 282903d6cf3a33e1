"""Shallow fusion: a language model inside a recognizer that writes token by token."""
