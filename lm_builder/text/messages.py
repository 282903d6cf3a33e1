"""What a run tells about the text that it cleaned, dropped and selected."""

from collections.abc import Mapping
from typing import Any

from corpora.cleaning.causes import describe_cleaning


def describe_preparation(corpus: Mapping[str, Any]) -> list[str]:
    """Lines for the terminal, from the summary of a corpus."""
    lines = describe_cleaning(corpus["cleaning"]["train"]) if corpus["cleaning"] else []
    for source, words in corpus["repeats"].items():
        lines.append(f"Dropped {words:,} words of {source} that copy other passages of it.")
    for source, share in corpus["selection"].items():
        lines.append(f"Kept the {share:.0%} of {source} that is most like the first source.")
    return lines
