"""Error analysis: which words a recognizer gets wrong, and in what way."""
