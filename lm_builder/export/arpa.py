"""Plain ARPA files and KenLM's binary form of them."""

from pathlib import Path
from typing import Any

from corpora.reading.lines import split_tokens
from lm_builder.export.common import check_symbols, write_missing
from lm_builder.export.options import ExportOptions
from lm_builder.export.units.lexicon import build_lexicon
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.models.model import Model
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.kenlm.order import warn_above_kenlm_order
from lm_builder.ngram.formats.kenlm.writer import write_kenlm
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.transcripts.utterances import write_lines
from segmentation.units.marking import WORD_START


def export_arpa(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.arpa`, and `units.txt` with the same spelling of `<unk>`."""
    ngram, missing = _in_case_of_tokens(UnitModel(model), options)
    unknown = None if options.no_unk else options.unk
    units = [*([] if unknown is None else [unknown]), *ngram.units[1:]]
    check_symbols(units, split_tokens)
    warn_above_kenlm_order(ngram.order)
    write_arpa(ngram, folder / "lm.arpa", unknown)
    write_lines(folder / "units.txt", units)
    return write_missing(folder, missing)


def export_kenlm(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.bin`, which scores as the model does."""
    ngram, missing = _in_case_of_tokens(UnitModel(model), options)
    warn_above_kenlm_order(ngram.order)
    write_kenlm(ngram, folder / "lm.bin", options.binary_format)
    return write_missing(folder, missing)


def _in_case_of_tokens(model: UnitModel, options: ExportOptions) -> tuple[NgramModel, list[str]]:
    """A decoder looks these units up by their text, so it must be the text that it emits."""
    if options.tokens is None:
        return model.ngram, []
    lexicon = build_lexicon(model, model.speller(options.tokens))
    names, escape = dict(enumerate(model.units)), model.marking.escape
    for entry in lexicon.entries:
        text = escape(model.texts[entry.unit])
        heard = escape("".join(entry.symbols).removeprefix(WORD_START))
        names[entry.unit] = model.units[entry.unit].replace(text, heard)
    return model.renamed(names), lexicon.missing
