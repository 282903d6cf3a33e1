"""Matching a model's units with the ids of an acoustic model's pieces."""

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from lm_builder.export.pieces.capitals import in_capitals, lowered
from lm_builder.models.model import Model
from lm_builder.recognition.acoustic.tokens import AcousticTokens


def own_pieces(model: Model) -> AcousticTokens | None:
    """All pieces in id order, if the segmenter is an acoustic model's own SentencePiece."""
    if not (model.tokenizer and model.tokenizer.segmenter.acoustic_pieces):
        return None
    processor = model.tokenizer.segmenter.acoustic_pieces.processor
    return AcousticTokens(tuple(map(processor.id_to_piece, range(len(processor)))))


def piece_ids(
    model: Model, given: AcousticTokens | None, decoder: str
) -> tuple[AcousticTokens, dict[int, int]]:
    """The acoustic model's pieces, and the id among them of each unit."""
    own = own_pieces(model)
    tokens = own or given
    if tokens is None or (model.tokenizer and not own) or model.marking.style != "sentencepiece":
        raise InputError(
            f"{decoder} scores the acoustic model's own pieces; train with a `sentencepiece` "
            "segmenter whose `path:` is its .model, under sentencepiece marking (a bare ARPA "
            "file over those pieces needs --tokens)"
        )
    if own and given and own.written not in (given.written, _lowered(model, given).written):
        raise InputError(
            "these are not the pieces that the model was trained on, in the same order; train "
            "with this acoustic model's .model",
            given.path,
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
    if own and given and own.written != given.written:
        capitals = {number: piece for piece, number in given.written.items()}
        tokens = AcousticTokens(tuple(capitals.get(n, name) for n, name in enumerate(own.symbols)))
    return tokens, ids


def _lowered(model: Model, tokens: AcousticTokens) -> AcousticTokens:
    assert model.normalizer
    return lowered(tokens, model.normalizer.lower) if in_capitals(tokens) else tokens
