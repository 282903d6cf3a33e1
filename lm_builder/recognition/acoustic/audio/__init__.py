"""Recordings: where they are listed, how they are read, and where they are cut."""
