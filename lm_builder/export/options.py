"""The options of an export."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.reserved import UNKNOWN
from corpora.support.errors import InputError
from lm_builder.ngram.formats.kenlm.layout import BinaryFormat, Structure
from lm_builder.recognition.acoustic.tokens import AcousticTokens, read_tokens
from lm_builder.recognition.tuning import Weights


@dataclass(frozen=True)
class ExportOptions:
    """Each is the option of `lm-builder export` with the same name."""

    tokens: AcousticTokens | None = None
    lexicon: Path | None = None
    lexicon_free: bool = False
    phones: Path | None = None
    silence_phone: str = "SIL"
    unk: str = UNKNOWN
    no_unk: bool = False
    lm_weight: float = Weights.lm_weight
    insertion_penalty: float = Weights.insertion_penalty
    structure: Structure = BinaryFormat.structure
    quantize: int | None = None
    memory: str | None = None

    @classmethod
    def given(
        cls, tokens: Path | str | None = None, blank: str | None = None, **options: Any
    ) -> "ExportOptions":
        """The options as the command takes them: tokens in a file, and `None` for a default."""
        if blank is not None and tokens is None:
            raise InputError("--blank names one of the --tokens; give them too")
        stated = {name: value for name, value in options.items() if value is not None}
        return cls(None if tokens is None else read_tokens(tokens, blank), **stated)

    @property
    def weights(self) -> Weights:
        """The weights that go into a graph."""
        return Weights(self.lm_weight, self.insertion_penalty)

    @property
    def binary_format(self) -> BinaryFormat:
        """The format of `lm.bin`."""
        return BinaryFormat(self.structure, self.quantize)
