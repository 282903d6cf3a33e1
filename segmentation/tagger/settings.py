"""The tagger's settings."""

from pydantic import Field

from corpora.support.settings import Settings


class TaggerSettings(Settings):
    """A hidden Markov model over tags, with a prefix and suffix model for unknown words."""

    order: int = Field(3, ge=2, le=3)
    """2 for tag bigrams, 3 for trigrams."""
    suffix_length: int = Field(6, ge=0, le=20)
    """The longest ending, in characters, that tells of an unknown word's tag."""
    prefix_length: int = Field(4, ge=0, le=20)
    """The same for its beginning."""
    rare_count: int = Field(10, ge=1)
    """Words seen at most this often stand for unknown words."""
    column: str = "UPOS"
    """The CoNLL-U column that holds the tags."""
