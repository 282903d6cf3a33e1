"""Plain ARPA files and KenLM's binary form of them."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from lm_builder.export.common import check_symbols, write_for_kenlm, write_missing
from lm_builder.export.lexicon import build_lexicon
from lm_builder.export.options import ExportOptions
from lm_builder.export.unit_model import UnitModel
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.kenlm_order import warn_above_kenlm_order
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.transcripts.utterances import write_lines


def export_arpa(model: UnitModel, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.arpa`, and `units.txt` with the same spelling of `<unk>`."""
    ngram, missing = _in_case_of_tokens(model, options)
    unknown = None if options.no_unk else options.unk
    units = [*([] if unknown is None else [unknown]), *ngram.units[1:]]
    check_symbols(units)
    warn_above_kenlm_order(ngram.order)
    write_arpa(ngram, folder / "lm.arpa", unknown)
    write_lines(folder / "units.txt", units)
    return write_missing(folder, missing)


def export_kenlm(model: UnitModel, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.bin`, through KenLM's own `build_binary`."""
    program = shutil.which("build_binary")
    if program is None:
        raise InputError(
            "KenLM's build_binary is not on the PATH; build KenLM with CMake, or use --to arpa, "
            "which KenLM reads too"
        )
    ngram, missing = _in_case_of_tokens(model, options)
    arpa = folder / "lm.arpa"
    write_for_kenlm(ngram, arpa)
    # Pruned models lack some suffixes, for which the default hash tables may have no room.
    command = [program, "trie", arpa.name, "lm.bin"]
    built = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
    if built.returncode:
        raise InputError(f"build_binary failed: {' '.join(built.stderr.split())[-400:]}")
    arpa.unlink()
    return write_missing(folder, missing)


def _in_case_of_tokens(model: UnitModel, options: ExportOptions) -> tuple[NgramModel, list[str]]:
    """A decoder looks these units up by their text, so it must be the text that it emits."""
    if options.tokens is None:
        return model.ngram, []
    lexicon = build_lexicon(model, model.speller(options.tokens))
    if options.tokens.has_pieces:
        return model.ngram, lexicon.missing
    names, escape = dict(enumerate(model.units)), model.marking.escape
    for entry in lexicon.entries:
        text = escape(model.parsed[entry.unit].text)
        names[entry.unit] = model.units[entry.unit].replace(text, escape("".join(entry.symbols)))
    return model.renamed(names), lexicon.missing
