"""NeMo and icefall, whose models are over the acoustic model's own SentencePiece pieces."""

from pathlib import Path
from typing import Any

from corpora.reserved import RESERVED, UNKNOWN
from corpora.support.errors import InputError
from corpora.support.files import write_text
from lm_builder.export.common import write_for_kenlm
from lm_builder.export.kaldi.hlg import labelled_grammar_fst, symbol_table
from lm_builder.export.kaldi.lexicon_fst import EPSILON
from lm_builder.export.options import ExportOptions
from lm_builder.export.unit_model import UnitModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens

_NEMO_OFFSET = 100
_FIRST_SURROGATE = 0xD800


def export_nemo(model: UnitModel, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`lm.arpa`, in which the piece with id `i` is the character `chr(i + 100)`."""
    tokens, ids = _piece_ids(model, options, "NeMo")
    if len(tokens.symbols) + _NEMO_OFFSET > _FIRST_SURROGATE:
        raise InputError(
            f"NeMo's characters stand for at most {_FIRST_SURROGATE - _NEMO_OFFSET:,} pieces; "
            "use an acoustic model with fewer"
        )
    names = {unit: chr(piece + _NEMO_OFFSET) for unit, piece in ids.items()}
    write_for_kenlm(model.renamed(names), folder / "lm.arpa")
    return {"decoder": {"token_offset": _NEMO_OFFSET}}


def export_icefall(model: UnitModel, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`Ngram.arpa` over the pieces, and G over their ids as `Ngram.fst.txt`."""
    tokens, ids = _piece_ids(model, options, "icefall")
    present = set(ids.values())
    absent = [piece for piece, number in tokens.written.items() if number not in present]
    if absent:
        raise InputError(
            f"icefall needs every piece in the model, which lacks {len(absent):,}, such as "
            f"{absent[0]!r}; list all pieces with `ngram train --units`",
            tokens.path,
        )
    pieces = model.renamed({unit: tokens.symbols[piece] for unit, piece in ids.items()})
    write_for_kenlm(pieces, folder / f"{model.ngram.order}gram.arpa")
    # Id 0 is icefall's blank, which as a label would be an epsilon.
    labels = [ids.get(unit, EPSILON) for unit in range(len(model.units))]
    labels[0] = tokens.symbols.index(UNKNOWN) if UNKNOWN in tokens.symbols else EPSILON
    backoff = len(tokens.symbols)
    grammar = labelled_grammar_fst(model.ngram, labels, backoff)
    write_text(folder / f"{model.ngram.order}gram.fst.txt", grammar.to_str())
    write_text(folder / "tokens.txt", symbol_table([*tokens.symbols, "#0"]))
    return {"decoder": {"backoff_id": backoff}}


def _piece_ids(
    model: UnitModel, options: ExportOptions, decoder: str
) -> tuple[AcousticTokens, dict[int, int]]:
    """The acoustic model's pieces, and the id among them of each unit."""
    own = model.own_pieces
    tokens = own or options.tokens
    if tokens is None or (model.segmenter and not own) or model.marking.style != "sentencepiece":
        raise InputError(
            f"{decoder} scores the acoustic model's own pieces; train with a `sentencepiece` "
            "segmenter whose `path:` is its .model, under sentencepiece marking (a bare ARPA "
            "file over those pieces needs --tokens)"
        )
    if own and options.tokens and options.tokens.symbols[: len(own.symbols)] != own.symbols:
        raise InputError(
            "these are not the pieces that the model was trained on, in the same order; train "
            "with this acoustic model's .model",
            options.tokens.path,
        )
    numbers = {piece: number for number, piece in enumerate(tokens.symbols)}
    ids = {}
    for unit, name in list(enumerate(model.units))[len(RESERVED) :]:
        piece = name if name in numbers else model.marking.unescape(name)
        if piece not in numbers:
            raise InputError(
                f"the unit {name!r} is no piece of the acoustic model; cut the text with that "
                "model's own .model, in its letter case",
                tokens.path,
            )
        ids[unit] = numbers[piece]
    return tokens, ids
