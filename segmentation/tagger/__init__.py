"""A hidden Markov model part-of-speech tagger, for any tag set."""
