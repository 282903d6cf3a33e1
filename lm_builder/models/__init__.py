"""What all kinds of language model share: their interface, their folder, scoring words."""
