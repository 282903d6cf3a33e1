"""Kaldi's `lang` folder and its decoding graphs."""
