"""The checks and files that several targets share."""

from collections.abc import Callable, Iterable
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.kenlm.order import KENLM_MAX_ORDER, warn_above_kenlm_order
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.transcripts.utterances import write_lines

MISSING_FILE = "missing.txt"


def check_kenlm_order(model: UnitModel, decoder: str) -> None:
    """Refuse an order that a decoder's built-in KenLM cannot load."""
    if model.ngram.order > KENLM_MAX_ORDER:
        raise InputError(
            f"the model has order {model.ngram.order} and {decoder} loads at most "
            f"{KENLM_MAX_ORDER}; train with a lower `order`, or export to kaldi, which takes any"
        )


def check_symbols(symbols: Iterable[str], split: Callable[[str], list[str]] = str.split) -> None:
    """Refuse a word list in which a unit or `--unk` would be taken for another symbol."""
    seen = set()
    for symbol in symbols:
        if symbol in seen or split(symbol) != [symbol]:
            raise InputError(
                f"{symbol!r} cannot be a symbol of its own in a word list; choose another --unk, "
                "or rename that unit"
            )
        seen.add(symbol)


def write_arpa_for_kenlm(model: NgramModel, path: Path) -> None:
    """Write an ARPA file that KenLM loads, which takes a section of 2-grams, even an empty one."""
    warn_above_kenlm_order(model.order)
    write_arpa(model, path, min_order=2)


def write_symbols(path: Path, symbols: Iterable[str]) -> None:
    """Write OpenFst's text form of a list of symbols."""
    write_lines(path, (f"{symbol} {label}" for label, symbol in enumerate(symbols)))


def write_missing(folder: Path, units: Iterable[str]) -> dict[str, int]:
    """List the units that were left out. Returns their count, for `export.json`."""
    missing = list(dict.fromkeys(units))
    if missing:
        write_lines(folder / MISSING_FILE, missing)
        log.info(f"The units that were left out are listed in {MISSING_FILE}.")
    return {"missing_units": len(missing)}
