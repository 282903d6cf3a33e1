"""Shallow fusion in a user's own call of `generate`."""

from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from lm_builder.models.model import Model, load_model
from lm_builder.recognition.acoustic.token_bytes import TokenBytes
from lm_builder.recognition.fusion.beam import weights_from
from lm_builder.recognition.fusion.candidates import CANDIDATES, candidates
from lm_builder.recognition.fusion.paths import Tokens
from lm_builder.recognition.fusion.repetition import loop_start
from lm_builder.recognition.fusion.written_text import Written, WrittenScorer
from lm_builder.recognition.hotwords import GivenHotwords

_TURNS_OF_A_LOOP = 2


class FusionProcessor:
    """A `transformers` logits processor that adds a model's scores, for any tokenizer.

    The prompt is not scored. One processor serves any number of calls, one after the other.
    """

    def __init__(
        self,
        model: Model | Path | str,
        tokenizer: Any,
        *,
        lm_weight: float | None = None,
        letter_bonus: float | None = None,
        insertion_penalty: float | None = None,
        hotwords: GivenHotwords = None,
    ):
        self.weights = weights_from(
            {
                "lm_weight": lm_weight,
                "insertion_penalty": insertion_penalty,
                "letter_bonus": letter_bonus,
            }
        )
        tokenizer = getattr(tokenizer, "tokenizer", tokenizer)
        self._scorer = WrittenScorer(
            model if isinstance(model, Model) else load_model(model), hotwords
        )
        self._token_bytes = TokenBytes(tokenizer)
        self._ends = {tokenizer.eos_token_id, tokenizer.sep_token_id}
        self._hot_tokens = self._scorer.hotwords.tokens_among(self._token_bytes, len(tokenizer))
        self._texts: dict[Tokens, Written] = {}

    def __call__(self, input_ids: Tensor, scores: Tensor) -> Tensor:
        rows = [tuple(row) for row in input_ids.tolist()]
        self._texts = {row: self._text_of(row) for row in rows}
        added = torch.empty_like(scores)
        hot = [token for token in self._hot_tokens if token < scores.shape[1]]
        for row, options, own in zip(rows, candidates(scores, CANDIDATES, hot), added, strict=True):
            gains = self._gains(row, list(options))
            # A token that the model is not asked about stays possible, and overtakes none that is.
            own.fill_(min(gains))[list(options)] = scores.new_tensor(gains)
        return scores + added

    def _text_of(self, row: Tokens) -> Written:
        """A row that continues none of the last step's is the prompt of a new call."""
        before = self._texts.get(row[:-1])
        if before is None:
            return Written()
        return self._scorer.extended(before, self._token_bytes[row[-1]])

    def _gains(self, row: Tokens, tokens: list[int]) -> list[float]:
        text, scorer = self._texts[row], self._scorer
        scores = [
            scorer.ended(text)
            if token in self._ends
            else scorer.extended(text, self._token_bytes[token]).score
            for token in tokens
        ]
        gains = [
            score.weighted(self.weights) - text.score.weighted(self.weights) for score in scores
        ]
        # The recognizer alone decides when to stop: the end and timestamps gain no more than its
        # favourite does, and where the end is its favourite, nothing gains more than that.
        if tokens[0] in self._ends:
            return [min(gain, gains[0]) for gain in gains]
        if loop_start(row, _TURNS_OF_A_LOOP) is not None:
            return [min(gains[0], 0.0)] * len(tokens)
        return [
            gain if self._token_bytes[token] else min(gain, gains[0])
            for token, gain in zip(tokens, gains, strict=True)
        ]
