"""An n-gram model over any units, seen as a model of text, letter by letter."""
