"""A linear-chain CRF. CRFsuite trains it; its weights are stored and applied by us.

CRFsuite's own model files are never loaded: its C reader trusts the offsets in them.
"""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, count, pairwise, repeat
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, NonNegativeInt, model_validator

from corpora.support.stored import Stored
from segmentation.methods.supervised.tagging import Scores

Columns = Iterable[tuple[str, Sequence[str]]]
"""Each feature template's name, and its value at every item of the sequences."""
_Weight = Annotated[float, Field(gt=-1e9, lt=1e9)]


class LinearChain(Stored):
    """Weights of features and of transitions, for tags numbered from zero."""

    transitions: list[list[_Weight]] = Field(min_length=1)
    features: dict[str, dict[str, list[tuple[NonNegativeInt, _Weight]]]]
    """For each template and value, its tags and their weights."""

    @model_validator(mode="after")
    def _check_tags(self) -> Self:
        tags = len(self.transitions)
        used = (
            tag for values in self.features.values() for row in values.values() for tag, _ in row
        )
        if any(len(row) != tags for row in self.transitions) or max(used, default=0) >= tags:
            raise ValueError("its weights are for different numbers of tags")
        return self

    @classmethod
    def train(
        cls,
        columns: Columns,
        sequences: Sequence[Sequence[int]],
        tags: int,
        algorithm: str,
        parameters: Mapping[str, float],
    ) -> "LinearChain":
        """Fit the tags of the sequences with one of CRFsuite's algorithms."""
        import pycrfsuite

        # CRFsuite sees only numbers, since it reports weights as text that it does not escape.
        numbers = defaultdict[tuple[str, str], str](map(str, count()).__next__)
        numbered = [[numbers[name, value] for value in column] for name, column in columns]
        items = list(zip(*numbered, strict=True))
        trainer = pycrfsuite.Trainer(algorithm, dict(parameters), verbose=False)
        spans = pairwise(accumulate(map(len, sequences), initial=0))
        for sequence, (start, end) in zip(sequences, spans, strict=True):
            trainer.append(items[start:end], list(map(str, sequence)))
        with tempfile.TemporaryDirectory() as scratch:
            path = str(Path(scratch, "model.crfsuite"))
            trainer.train(path)
            with pycrfsuite.Tagger().open(path) as tagger:
                learned = tagger.info()
        transitions = np.zeros((tags, tags))
        for (tag, following), weight in learned.transitions.items():
            transitions[int(tag), int(following)] = weight
        names = list(numbers)
        features: dict[str, dict[str, list[tuple[int, float]]]] = {}
        for (number, tag), weight in learned.state_features.items():
            name, value = names[int(number)]
            features.setdefault(name, {}).setdefault(value, []).append((int(tag), weight))
        return cls(transitions=transitions.tolist(), features=features)

    @cached_property
    def transition_scores(self) -> Scores:
        """From the row's tag to the column's."""
        return np.array(self.transitions, np.float32)

    def scores(self, columns: Columns, items: int) -> Scores:
        """The score of each tag at each item."""
        total = np.zeros((items, len(self.transitions)), np.float32)
        for name, column in columns:
            if name in self._tables:
                rows, weights = self._tables[name]
                total += weights[np.fromiter(map(rows.get, column, repeat(0)), np.intp, items)]
        return total

    @cached_property
    def _tables(self) -> dict[str, tuple[dict[str, int], Scores]]:
        """For each template, the row of each value and the rows. Row 0 is for unknown values."""
        tables = {}
        for name, values in self.features.items():
            weights = np.zeros((len(values) + 1, len(self.transitions)), np.float32)
            for row, pairs in enumerate(values.values(), 1):
                for tag, weight in pairs:
                    weights[row, tag] = weight
            tables[name] = dict(zip(values, count(1))), weights
        return tables
