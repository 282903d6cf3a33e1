"""NeMo, which reads an ARPA file whose units are characters that stand for piece ids."""

from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from lm_builder.export.common import write_arpa_for_kenlm
from lm_builder.export.options import ExportOptions
from lm_builder.export.pieces.ids import piece_ids
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.export.units.unknown import with_rare_unknown
from lm_builder.models.model import Model
from lm_builder.ngram.refit.graph import has_all_suffixes
from lm_builder.ngram.refit.mix import mix

_OFFSET = 100
_FIRST_SURROGATE = 0xD800


def export_nemo(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.arpa`, in which the piece with id `i` is the character `chr(i + 100)`."""
    units = UnitModel(model)
    tokens, ids = piece_ids(model, options.tokens, "NeMo")
    if len(tokens.symbols) + _OFFSET > _FIRST_SURROGATE:
        raise InputError(
            f"NeMo's characters stand for at most {_FIRST_SURROGATE - _OFFSET:,} pieces; "
            "use an acoustic model with fewer"
        )
    names = {unit: chr(piece + _OFFSET) for unit, piece in ids.items()}
    ngram = units.renamed(names)
    # NeMo's reader fails on an n-gram whose suffix is not listed, or that holds `<unk>`.
    if not has_all_suffixes(ngram.linked):
        ngram = mix([ngram], [1])
    write_arpa_for_kenlm(with_rare_unknown(ngram), folder / "lm.arpa")
    return {"decoder": {"token_offset": _OFFSET}}
