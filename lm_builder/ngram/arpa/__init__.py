"""The ARPA text format: written strictly, read leniently."""

from lm_builder.ngram.arpa.reader import read_arpa
from lm_builder.ngram.arpa.writer import write_arpa

__all__ = ["read_arpa", "write_arpa"]
