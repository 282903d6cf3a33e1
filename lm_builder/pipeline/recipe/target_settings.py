"""The `target` section of a recipe."""

from typing import TYPE_CHECKING

from pydantic import field_validator

from corpora.support.settings import InputFile, Settings, nearest
from lm_builder.export.abilities import TARGETS, Abilities, abilities_of

if TYPE_CHECKING:
    from lm_builder.export.options import ExportOptions

_BYTES_AN_NGRAM = {"packed": 1.7, "lm.bin": 3.5, "HLG.fst": 60}
_BYTES_AN_NGRAM_AS_TEXT = 25


class TargetSettings(Settings):
    """The decoder whose file `max_bytes` bounds and `lm_bytes` measures."""

    to: str
    """A target of `export`, such as `kenlm`."""
    tokens: InputFile | None = None
    """The acoustic model's tokens, as for `export`."""
    blank: str | None = None
    """The CTC blank, if it has an unusual name."""

    @field_validator("to")
    @classmethod
    def _is_known(cls, name: str) -> str:
        if name not in TARGETS:
            raise ValueError(f"unknown target {name!r:.60}; {nearest(name, TARGETS)}")
        return name

    def options(self) -> "ExportOptions":
        """The options of the export."""
        from lm_builder.export.options import ExportOptions

        return ExportOptions.given(self.tokens, self.blank)

    def abilities(self) -> Abilities:
        """What the decoder can load."""
        return abilities_of(self.to, self.options().tokens)


def ngrams_for(size: int, target: TargetSettings | None) -> int:
    """About how many n-grams fit in so many bytes."""
    name = target.abilities().loads.rpartition("/")[2] if target else "packed"
    return max(int(size / _BYTES_AN_NGRAM.get(name, _BYTES_AN_NGRAM_AS_TEXT)), 1)
