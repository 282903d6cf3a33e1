"""KenLM's binary files: a probing hash table for speed, or a trie for size."""
