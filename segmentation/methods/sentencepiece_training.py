"""Calling SentencePiece's trainer so that the sizes of a sweep share their dearest work.

BPE makes the same merges in the same order for every size, so one list of them serves all. They
are also good candidates for a unigram model, which is spared its own search among all substrings.
"""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from corpora.support.files import write_text

Pieces = list[tuple[str, float]]
"""The pieces of a model with their scores, without `<unk>`."""

MOST_PIECES = 1_000_000
_CANDIDATES_A_PIECE, _LEAST_CANDIDATES = 4, 4000
# Below either bound, too many merges are rare words, and the model would be worse.
_LEAST_WORDS_FOR_MERGES = 500_000
_LEAST_WORDS_A_PIECE = 100
# The unigram trainer's time and memory grow with the running words that it is given.
_SAMPLED_A_PIECE, _LEAST_SAMPLED, _MOST_SAMPLED = 250, 1_000_000, 5_000_000
_CANDIDATE_WEIGHT, _RANK_OFFSET = 1_000_000, 50


def candidates_for(size: int) -> int:
    """The size of the BPE model from which a unigram model chooses."""
    return min(max(_CANDIDATES_A_PIECE * size, _LEAST_CANDIDATES), MOST_PIECES)


def pieces_of(processor: Any) -> Pieces:
    """Read a model that was trained here."""
    return [(processor.id_to_piece(n), processor.get_score(n)) for n in range(1, len(processor))]


@dataclass(frozen=True)
class PieceTrainer:
    """Learns from word types and their counts. `merged` is a BPE model of the same words."""

    words: Sequence[str]
    counts: Sequence[int]
    seed: int
    merged: Pieces | None

    @cached_property
    def alphabet(self) -> str:
        """The characters, each of which is a piece."""
        return "".join(sorted(set("".join(self.words))))

    def bpe(self, size: int) -> Pieces:
        """The first merges, and the characters."""
        if self.merged is None:
            return self._train(self.counts, size, model_type="bpe")
        characters = [piece for piece, _ in self.merged if len(piece) == 1]
        merges = [piece for piece, _ in self.merged if len(piece) > 1]
        kept = [*merges[: size - 1 - len(characters)], *characters]
        return [(piece, -float(rank)) for rank, piece in enumerate(kept)]

    def unigram(self, size: int) -> Pieces:
        """The pieces that keep the words likeliest."""
        merges = []
        if sum(self.counts) >= max(_LEAST_WORDS_FOR_MERGES, _LEAST_WORDS_A_PIECE * size):
            merges = [piece for piece, _ in self.bpe(candidates_for(size)) if len(piece) > 1]
        if not merges:
            return self._train(_thinned(self.counts, _MOST_SAMPLED), size)
        sampled = min(max(_SAMPLED_A_PIECE * size, _LEAST_SAMPLED), _MOST_SAMPLED)
        # Zipf's law gives the first guess at their counts.
        lines = [
            f"{piece}\t{_CANDIDATE_WEIGHT // (rank + _RANK_OFFSET) or 1}\n"
            for rank, piece in enumerate(merges)
        ]
        with TemporaryDirectory() as folder:
            write_text(path := Path(folder, "candidates.tsv"), "".join(lines))
            counts = _thinned(self.counts, sampled)
            return self._train(counts, size, seed_sentencepieces_file=str(path))

    def _train(self, counts: Iterable[int], size: int, **options: Any) -> Pieces:
        import sentencepiece

        sentencepiece.set_random_generator_seed(self.seed)
        model, counted = io.BytesIO(), zip(self.words, counts, strict=True)
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(f"{word}\t{count}" for word, count in counted if count),
            required_chars=self.alphabet,
            input_format="tsv",
            model_writer=model,
            vocab_size=size,
            hard_vocab_limit=False,
            character_coverage=1.0,
            normalization_rule_name="identity",
            max_sentence_length=1 << 16,
            bos_id=-1,
            eos_id=-1,
            # Sums depend on how work is shared, so a fixed number keeps machines in step.
            num_threads=2,
            minloglevel=2,
            **options,
        )
        return pieces_of(sentencepiece.SentencePieceProcessor(model_proto=model.getvalue()))


def _thinned(counts: Sequence[int], most: int) -> list[int]:
    """The counts of an evenly spaced sample of at most `most` running words."""
    total = sum(counts)
    kept_so_far = [count * min(most, total) // total for count in accumulate(counts, initial=0)]
    return [after - before for before, after in pairwise(kept_so_far)]
