"""From the text that people have to the text that people say."""
