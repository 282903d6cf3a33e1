"""From a recognizer's output to words, with the help of a model."""
