"""Parts of a text in whole stretches, as neighbouring sentences are more alike than new text."""

from corpora.tokens import TokenText
from lm_builder.ngram.refit.graph import Mask

_STRETCHES = 64


def in_stretches(text: TokenText, share: float, stretches: int = _STRETCHES) -> Mask:
    """Which sentences make up about this share of the tokens, in evenly spread stretches."""
    return text.offsets[:-1] * stretches / max(len(text.ids), 1) % 1 < share


def sample_of(text: TokenText, tokens: float) -> TokenText:
    """About so many tokens of a text."""
    return (
        text if len(text.ids) <= tokens else text.select(in_stretches(text, tokens / len(text.ids)))
    )
