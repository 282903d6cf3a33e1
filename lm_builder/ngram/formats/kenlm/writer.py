"""Writing a model as a KenLM binary."""

from collections.abc import Sequence
from pathlib import Path

from corpora.support.files import atomic_path
from lm_builder.ngram.formats.kenlm.backward import BackwardLevel, backward_levels
from lm_builder.ngram.formats.kenlm.layout import BinaryFormat, header
from lm_builder.ngram.formats.kenlm.probing import probing_counts, probing_parts
from lm_builder.ngram.formats.kenlm.trie import trie_parts
from lm_builder.ngram.model import NgramModel


def write_kenlm(model: NgramModel, path: Path, form: BinaryFormat) -> None:
    """Write the file, whole or not at all."""
    levels, is_trie = backward_levels(model), form.structure == "trie"
    parts = trie_parts(levels, model.units, form) if is_trie else probing_parts(levels, model.units)
    with atomic_path(path) as temporary, temporary.open("wb") as stream:
        stream.write(header(_counts(levels, form), form))
        stream.writelines(part if isinstance(part, bytes) else part.data for part in parts)


def stored_counts(model: NgramModel, form: BinaryFormat) -> list[int]:
    """The counts for `binary_size`: the model's own, and the suffixes that pruning removed."""
    return _counts(backward_levels(model), form)


def _counts(levels: Sequence[BackwardLevel], form: BinaryFormat) -> list[int]:
    return list(map(len, levels)) if form.structure == "trie" else probing_counts(levels)
