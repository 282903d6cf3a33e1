"""Flashlight's CTC decoders, which torchaudio wraps: with a lexicon, or lexicon-free."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.export.common import check_kenlm_order, write_missing
from lm_builder.export.options import ExportOptions
from lm_builder.export.pieces.ids import own_pieces
from lm_builder.export.units.lexicon import Lexicon, build_lexicon
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.export.units.unknown import with_rare_unknown
from lm_builder.models.model import Model
from lm_builder.ngram.formats.kenlm.writer import write_kenlm
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import Spelling
from lm_builder.recognition.transcripts.utterances import write_lines

_SEPARATOR, _BLANK = "|", "<blank>"
_WRITABLE = {" ": "<space>", "": _BLANK}


def export_flashlight(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.bin`, `tokens.txt` and, unless each unit is one token, `lexicon.txt`."""
    units = UnitModel(model)
    check_kenlm_order(units, "Flashlight")
    if options.lexicon and (options.lexicon_free or not options.tokens):
        raise InputError("--lexicon needs the --tokens that it uses, and no --lexicon-free")
    tokens = options.tokens or own_pieces(model) or _own_letters(units)
    symbols = [_WRITABLE.get(symbol, symbol) for symbol in tokens.symbols]
    blank = symbols[tokens.require_blank()] if options.tokens else _BLANK
    separator = None if tokens.separator is None else symbols[tokens.separator]
    lexicon = build_lexicon(units, units.speller(tokens, options.lexicon))
    spellings = _with_separators(units, lexicon, separator)
    # The lexicon decoder reads a one-token unit that lasts two frames as two units.
    lexicon_free = options.lexicon_free or (
        not options.lexicon and all(len(spelling) == 1 for _, spelling in spellings)
    )
    if lexicon_free:
        ngram = units.renamed(_single_tokens(units, spellings))
    else:
        ngram = units.ngram
        write_lines(folder / "lexicon.txt", _lexicon_lines(units, spellings, separator))
    write_kenlm(with_rare_unknown(ngram), folder / "lm.bin", options.binary_format)
    if options.tokens:
        write_lines(folder / "tokens.txt", symbols)
    else:
        log.warning("No --tokens, so spellings are unchecked and tokens.txt is not written.")
    # The decoders start as if just after a separator, so a fresh one needs a blank before it.
    leads = any(spelling[0] == separator for _, spelling in spellings)
    if leads:
        log.info(f"Words begin with {separator}: put a frame of {blank}, then one of it, first.")
    decoder = {
        "lexicon_free": lexicon_free,
        "blank_token": blank,
        "sil_token": separator or blank,
        "first_frames": [blank, separator] if leads else [],
    }
    return {"decoder": decoder, **write_missing(folder, lexicon.missing)}


def _own_letters(model: UnitModel) -> AcousticTokens:
    return AcousticTokens((_SEPARATOR, *sorted(set("".join(model.texts.values())) - {_SEPARATOR})))


def _with_separators(
    model: UnitModel, lexicon: Lexicon, separator: str | None
) -> list[tuple[int, Spelling]]:
    """Flashlight knows no places in a word, so the separator goes where the marks tell of one."""
    gap: Spelling = (separator,) if separator else ()
    after = model.grammar.marks_end | (model.has_whole_words and lexicon.tag is None)
    # One separator stands between two words, so it cannot belong to both.
    before = model.grammar.marks_start & ~after[list(model.texts)].any()
    spellings = {} if lexicon.tag is None else {(lexicon.tag, gap): None}
    for unit, _, _, symbols in lexicon.entries:
        spellings[unit, gap * bool(before[unit]) + symbols + gap * bool(after[unit])] = None
    for unit, spelling in spellings:
        if not spelling:
            raise InputError(
                f"Flashlight cannot spell {model.units[unit]!r} without a token between words; "
                "train with left, right or both marking, or export to kaldi"
            )
    return list(spellings)


def _lexicon_lines(
    model: UnitModel, spellings: list[tuple[int, Spelling]], separator: str | None
) -> Iterator[str]:
    for unit, spelling in spellings:
        yield f"{model.units[unit]}\t{' '.join(spelling)}"
        # Flashlight ends an entry on the first frame of its last token, and cannot stay on that
        # token. It reads a doubled last token as one that lasts longer.
        if spelling[-1] != separator:
            yield f"{model.units[unit]}\t{' '.join(spelling)} {spelling[-1]}"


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
