"""Finding the user's text and reading it, in the formats in which it is kept."""
