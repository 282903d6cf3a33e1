"""Flashlight's CTC decoders, which torchaudio wraps: with a lexicon, or lexicon-free."""

from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.export.common import check_kenlm_order, write_for_kenlm, write_missing
from lm_builder.export.lexicon import Lexicon, build_lexicon
from lm_builder.export.options import ExportOptions
from lm_builder.export.unit_model import UnitModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import Spelling
from lm_builder.recognition.transcripts.utterances import write_lines

_SEPARATOR, _BLANK = "|", "<blank>"
_WRITABLE = {" ": "<space>", "": _BLANK}


def export_flashlight(model: UnitModel, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.arpa`, `tokens.txt` and, unless lexicon-free, `lexicon.txt`."""
    check_kenlm_order(model, "Flashlight")
    if options.lexicon and (options.lexicon_free or not options.tokens):
        raise InputError("--lexicon needs the --tokens that it uses, and no --lexicon-free")
    tokens = options.tokens or model.own_pieces or _own_letters(model)
    symbols = [_WRITABLE.get(symbol, symbol) for symbol in tokens.symbols]
    blank = symbols[tokens.require_blank()] if options.tokens else _BLANK
    separator = None if tokens.separator is None else symbols[tokens.separator]
    lexicon = build_lexicon(model, model.speller(tokens, options.lexicon))
    spellings = _with_separators(model, lexicon, separator)
    if options.lexicon_free:
        write_for_kenlm(model.renamed(_single_tokens(model, spellings)), folder / "lm.arpa")
    else:
        write_for_kenlm(model.ngram, folder / "lm.arpa")
        lines = (f"{model.units[unit]}\t{' '.join(spelling)}" for unit, spelling in spellings)
        write_lines(folder / "lexicon.txt", lines)
    if options.tokens:
        write_lines(folder / "tokens.txt", symbols)
    else:
        log.warning("No --tokens, so spellings are unchecked and tokens.txt is not written.")
    # The decoders start as if just after a separator, so a fresh one needs a blank before it.
    leads = any(spelling[0] == separator for _, spelling in spellings)
    if leads:
        log.info(f"Words begin with {separator}: put a frame of {blank}, then one of it, first.")
    decoder = {
        "lexicon_free": options.lexicon_free,
        "blank_token": blank,
        "sil_token": separator or blank,
        "first_frames": [blank, separator] if leads else [],
    }
    return {"decoder": decoder, **write_missing(folder, lexicon.missing)}


def _own_letters(model: UnitModel) -> AcousticTokens:
    letters = {letter for unit in model.parsed.values() for letter in unit.text}
    return AcousticTokens((_SEPARATOR, *sorted(letters - {_SEPARATOR})))


def _with_separators(
    model: UnitModel, lexicon: Lexicon, separator: str | None
) -> list[tuple[int, Spelling]]:
    """Flashlight knows no places in a word, so the separator goes where the marks tell of one."""
    gap = (separator,) if separator else ()
    spellings: dict[tuple[int, Spelling], None] = {}
    if lexicon.tag is not None:
        spellings[lexicon.tag, gap] = None
    for entry in lexicon.entries:
        _, starts_word, ends_word = model.parsed[entry.unit]
        if ends_word or (model.has_whole_words and lexicon.tag is None):
            spellings[entry.unit, entry.symbols + gap] = None
        elif starts_word and ends_word is None:
            spellings[entry.unit, gap + entry.symbols] = None
        else:
            spellings[entry.unit, entry.symbols] = None
    for unit, spelling in spellings:
        if not spelling:
            raise InputError(
                f"Flashlight cannot spell {model.units[unit]!r} without a token between words; "
                "train with left, right or both marking, or export to kaldi"
            )
    return list(spellings)


def _single_tokens(model: UnitModel, spellings: list[tuple[int, Spelling]]) -> dict[int, str]:
    for unit, spelling in spellings:
        if len(spelling) > 1:
            raise InputError(
                f"lexicon-free decoding scores one token at a time, but the unit "
                f"{model.units[unit]!r} is {' '.join(spelling)!r}; train a `char` model with tag "
                "marking (and no `language` whose letters have several characters) or a model on "
                "the acoustic model's own pieces, or leave out --lexicon-free"
            )
    return {unit: spelling[0] for unit, spelling in spellings}
