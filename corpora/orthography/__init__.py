"""How scripts and languages spell: letters with two encodings, and marks inside words."""
