"""Reading text that is already cut into units."""

from pathlib import Path

from corpora.lines import read_lines, split_tokens
from corpora.tokens import TokenText


def read_units(path: Path) -> TokenText:
    """Read one sentence a line, split at ASCII white space."""
    lines = (split_tokens(line) for _, line in read_lines(path))
    sentences = ([unit for unit in line if unit not in ("<s>", "</s>")] for line in lines)
    return TokenText.from_sentences(filter(None, sentences))
