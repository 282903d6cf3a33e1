"""The options of an export."""

from dataclasses import dataclass
from pathlib import Path

from corpora.reserved import UNKNOWN
from lm_builder.recognition.acoustic.tokens import AcousticTokens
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

    @property
    def weights(self) -> Weights:
        """The weights that go into a graph."""
        return Weights(self.lm_weight, self.insertion_penalty)
