"""A segmenter that cuts as an acoustic model's tokenizer does, from the file that users have."""

import math
from collections.abc import Mapping
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from corpora.normalize import Normalizer
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.files import open_output, read_json
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from lm_builder.export.pieces.capitals import in_capitals, lowered
from lm_builder.recognition.acoustic.tokens import AcousticTokens, read_tokens
from segmentation.methods.sentence_piece import SentencePieceSegmenter
from segmentation.methods.sentencepiece_file import sentencepiece_file
from segmentation.units.marking import WORD_START

PIECES_FILE = "pieces.model"


class _Scores(NamedTuple):
    """BPE merges the piece with the highest score first. Otherwise scores are log probabilities."""

    of_piece: Mapping[str, float]
    is_bpe: bool


def segmenter_for_tokens(
    tokens: Path | str, folder: Path | str, language: str | None = None
) -> dict[str, str]:
    """A recipe's entry for the acoustic model's own pieces, under `sentencepiece` marking.

    `tokens` is a SentencePiece `.model` or `.vocab`, a `tokenizer.json`, or a list of pieces.
    What is not a `.model` in the text's letter case becomes `pieces.model` in `folder`.
    """
    path, written = Path(tokens), Path(folder) / PIECES_FILE
    check_outputs([written], [path])
    listed = read_tokens(path)
    if not listed.has_pieces:
        raise InputError(
            f"has no pieces that begin words with {WORD_START}, so it is not from SentencePiece; "
            "byte-level and WordPiece tokens cannot be a model's units",
            path,
        )
    path = _model_beside(path, listed) or path
    is_upper = in_capitals(listed)
    if path.suffix != ".model" or is_upper:
        scores = _scores(path, listed)
        # Text is normalised to lower case. The ids stay, and exports restore the capitals.
        named = lowered(listed, Normalizer(language=language).lower) if is_upper else listed
        pieces = [
            (name, scores.of_piece.get(symbol) if symbol in listed.written else None)
            for name, symbol in zip(named.symbols, listed.symbols, strict=True)
        ]
        with open_output(written) as stream:
            stream.write(sentencepiece_file(pieces, scores.is_bpe))
        path = written
    return {"type": "sentencepiece", "path": str(path.resolve())}


def _model_beside(path: Path, listed: AcousticTokens) -> Path | None:
    """icefall and NeMo keep the tokenizer next to the list of its pieces."""
    for model in [] if path.suffix == ".model" else sorted(path.parent.glob("*.model")):
        try:
            if read_tokens(model).written == listed.written:
                return model
        except InputError:
            continue
    return None


def _scores(path: Path, listed: AcousticTokens) -> _Scores:
    if path.suffix == ".model":
        model = SentencePieceSegmenter(path).processor
        return _told_apart({model.id_to_piece(n): model.get_score(n) for n in range(len(model))})
    stored = read_json(path) if path.suffix == ".json" else None
    try:
        if path.suffix == ".vocab":
            rows = (line.split() for _, line in read_lines(path) if line.strip())
            return _told_apart({piece: float(score) for piece, score in rows})
        if isinstance(stored, dict) and isinstance(stored.get("model"), dict):
            return _tokenizer_scores(stored["model"])
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(
            "has no scores or merges of a Unigram or BPE tokenizer; give its .model", path
        ) from error
    return _scores_by_rank(listed)


def _told_apart(scores: Mapping[str, float]) -> _Scores:
    """SentencePiece gives each BPE piece minus its rank."""
    return _Scores(scores, all(score.is_integer() for score in scores.values()))


def _tokenizer_scores(model: Mapping[str, Any]) -> _Scores:
    if "merges" not in model:
        return _Scores({piece: float(score) for piece, score in model["vocab"]}, is_bpe=False)
    merged = [
        "".join(pair.split(" ") if isinstance(pair, str) else pair) for pair in model["merges"]
    ]
    ranked = dict.fromkeys([*merged, *(piece for piece in model["vocab"] if len(piece) == 1)])
    return _Scores({piece: -float(rank) for rank, piece in enumerate(ranked)}, is_bpe=True)


def _scores_by_rank(listed: AcousticTokens) -> _Scores:
    """BPE lists its merges in order, apart from the letters, which is all that it needs."""
    if len(list(groupby(len(piece) == 1 for piece in listed.written))) <= 2:
        return _Scores({piece: -float(rank) for piece, rank in listed.written.items()}, is_bpe=True)
    # A unigram model lists its pieces from the likeliest down, so Zipf's law stands in for scores.
    log.info(f"{listed.path} has no scores, so a few cuts will differ from those of its .model.")
    total = sum(1 / rank for rank in range(1, len(listed.written) + 1))
    scores = {piece: -math.log(rank * total) for rank, piece in enumerate(listed.written, 1)}
    return _Scores(scores, is_bpe=False)
