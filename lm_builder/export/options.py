"""The options of an export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError
from lm_builder.ngram.formats.kenlm.layout import BinaryFormat, Structure
from lm_builder.recognition.acoustic.tokens import AcousticTokens, GivenTokens, read_tokens
from lm_builder.recognition.pronunciations.lexicon_file import LexiconSource
from lm_builder.recognition.tuning import Weights


@dataclass(frozen=True)
class ExportOptions:
    """Each is the option of `lm-builder export` with the same name."""

    tokens: AcousticTokens | None = None
    """Anything else that `read_tokens` takes is read with it."""
    lexicon: LexiconSource | None = None
    lexicon_free: bool = False
    phones: Path | str | None = None
    silence_phone: str = "SIL"
    unk: str = UNKNOWN
    no_unk: bool = False
    lm_weight: float = Weights.lm_weight
    insertion_penalty: float = Weights.insertion_penalty
    structure: Structure = BinaryFormat.structure
    quantize: int | None = None
    memory: str | None = None

    def __post_init__(self) -> None:
        if self.tokens is not None:
            object.__setattr__(self, "tokens", read_tokens(self.tokens))

    @classmethod
    def given(
        cls,
        tokens: GivenTokens | None = None,
        blank: str | None = None,
        tokens_language: str | None = None,
        **options: Any,
    ) -> "ExportOptions":
        """The options as the command takes them: tokens in a file, and `None` for a default."""
        if tokens is None and (blank is not None or tokens_language is not None):
            raise InputError("--blank and --tokens-language describe the --tokens; give them too")
        stated = {name: value for name, value in options.items() if value is not None}
        read = None if tokens is None else read_tokens(tokens, blank, tokens_language)
        return cls(read, **stated)

    @property
    def weights(self) -> Weights:
        """The weights that go into a graph."""
        return Weights(self.lm_weight, self.insertion_penalty)

    @property
    def binary_format(self) -> BinaryFormat:
        """The format of `lm.bin`."""
        return BinaryFormat(self.structure, self.quantize)
