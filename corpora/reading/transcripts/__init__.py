"""What was said or recognised, by utterance, in the formats of speech tools."""
