"""From settings and words to a segmenter: Baseline or a file, then categories, meaning and size."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from corpora.inspection.characters import characters_in
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats, Mask
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor import semantics
from segmentation.methods.morfessor.baseline import size
from segmentation.methods.morfessor.baseline.compiled_engine import CompiledEngine
from segmentation.methods.morfessor.baseline.engine import CountedWords, Engine
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.categories import Categorizer
from segmentation.methods.morfessor.lexicon import MorphLexicon
from segmentation.methods.morfessor.segmentation_file import format_segmentation, read_segmentation
from segmentation.methods.morfessor.segmenter import MorfessorSegmenter
from segmentation.methods.morfessor.settings import MorfessorSettings
from segmentation.segmenter import Cuts, TrainingWords, morphs_at

_DAMPENING: dict[str, Callable[[Floats], Floats]] = {
    "ones": np.ones_like,
    "log": lambda counts: np.rint(np.log2(counts + 1)),
    "none": lambda counts: counts,
}
_MAX_TOKENS = 10**13  # Beyond it, rounding in the cost outweighs the price of a morph.


def train_morfessor(settings: MorfessorSettings, text: TrainingWords) -> MorfessorSegmenter:
    """Learn a segmenter."""
    graphemes = settings.atoms_by(text.graphemes)
    whole = _never_split(settings, text)
    # Every character is a unit, and so is a whole word that occurs.
    reserved = {*characters_in("".join(text.counts)), *whole} if settings.vocab_size else set()
    seed = text.seed if settings.seed is None else settings.seed
    if settings.path:
        words, starts = read_segmentation(settings.path, text.normalizer, graphemes)
        lexicon = _Refiner(settings, text, words, seed).lexicon(starts)
        if settings.vocab_size:
            words = _word_list(settings, text, whole, graphemes)
    else:
        words = _word_list(settings, text, whole, graphemes)
        refiner = _Refiner(settings, text, words, seed)
        engine = _engine(settings, words, seed)
        if settings.vocab_size:
            lexicon = size.grow_to(engine, settings.vocab_size, reserved, refiner.lexicon)
        else:
            engine.corpus_weight = settings.corpus_weight or 1
            engine.converge()
            starts = engine.morph_starts()
            lexicon = refiner.lexicon(starts)
        del engine
    if settings.vocab_size:
        lexicon = size.shrink_to(lexicon, words, settings.vocab_size, reserved)
    lexicon = replace(lexicon, fixed={**lexicon.fixed, **whole})
    if settings.vocab_size or settings.categories or settings.semantic:
        starts = lexicon.analyze(words.batch).starts
    if settings.vocab_size:
        _report_size(
            settings.vocab_size, reserved.union(words.batch.count_pieces(starts, words.counts))
        )
    return MorfessorSegmenter(lexicon, graphemes, format_segmentation(words, starts))


def _engine(settings: MorfessorSettings, words: CountedWords, seed: int) -> Engine:
    if settings.engine == "compiled":
        return CompiledEngine(words, seed, settings.annotation_weight)
    from segmentation.methods.morfessor.baseline.reference_engine import ReferenceEngine

    return ReferenceEngine(words, seed, settings.annotation_weight)


def _never_split(settings: MorfessorSettings, text: TrainingWords) -> dict[str, Cuts]:
    entries = list(settings.never_split)
    if settings.never_split_file:
        entries += [line for _, line in read_lines(settings.never_split_file)]
    return dict.fromkeys(text.normalizer.words("\n".join(entries)), ())


def _word_list(
    settings: MorfessorSettings,
    text: TrainingWords,
    whole: dict[str, Cuts],
    graphemes: Graphemes | None,
) -> CountedWords:
    annotations = _annotations(settings.annotations, text, whole) if settings.annotations else {}
    raw = text.counts
    if annotations or whole:
        both = {**dict.fromkeys(annotations, 1), **raw}
        raw = {word: count for word, count in both.items() if word not in whole}
    if not raw:
        raise InputError("Morfessor has no word to learn from; give text that it may split")
    counts = _DAMPENING[settings.dampening](np.fromiter(raw.values(), np.float64, len(raw)))
    if counts.sum() > _MAX_TOKENS:
        raise InputError("the word counts add up to more than 10^13; set `dampening: log`")
    batch = WordBatch.of(list(raw), graphemes)
    return CountedWords(batch, counts.astype(np.int64), settings.force_split, annotations)


def _annotations(path: Path, text: TrainingWords, whole: dict[str, Cuts]) -> dict[str, list[Cuts]]:
    from segmentation.gold.reader import read_gold

    annotations: dict[str, list[Cuts]] = {}
    for row in read_gold(path, text.normalizer):
        # What the normaliser would drop or break up, such as punctuation, is never met as a word.
        if row.word not in whole and text.normalizer.words(row.word) == [row.word]:
            known = annotations.setdefault(row.word, [])
            known += [analysis.cuts for analysis in row.analyses if analysis.cuts not in known]
    return annotations


def _report_size(wanted: int, morphs: set[str]) -> None:
    if len(morphs) > wanted:
        log.warning(
            f"Morfessor needs {len(morphs):,} morphs, not {wanted:,}, to hold the letters of the "
            "text and the words never to split."
        )
    elif len(morphs) < 0.9 * wanted:
        log.info(f"Morfessor found {len(morphs):,} morphs, below the vocab_size of {wanted:,}.")


@dataclass(frozen=True)
class _Refiner:
    """Makes the lexicon of a segmentation, with the options that work on Baseline's result."""

    settings: MorfessorSettings
    text: TrainingWords
    words: CountedWords
    seed: int

    def lexicon(self, starts: Mask) -> MorphLexicon:
        if self.settings.categories:
            starts = self._categorizer.refine(starts)
        lexicon = self._fit(starts)
        if not self.settings.semantic:
            return lexicon
        starts, changed = semantics.undo_unrelated_cuts(
            self.words,
            lexicon.analyze(self.words.batch).starts,
            self._vectors_of,
            self.settings.semantic_threshold,
        )
        log.info(f"Meaning undid cuts in {len(changed):,} words.")
        return replace(self._fit(starts), fixed=changed)

    def _fit(self, starts: Mask) -> MorphLexicon:
        if self.settings.categories:
            return self._categorizer.lexicon(starts)
        counts = self.words.counts
        return MorphLexicon.of_counts(
            self.words.batch.count_pieces(starts, counts), counts.sum(dtype=float)
        )

    @cached_property
    def _categorizer(self) -> Categorizer:
        trusted = set(self.words.forced).union(
            *(
                morphs_at(word, cuts)
                for word, analyses in self.words.annotations.items()
                for cuts in analyses
            )
        )
        return Categorizer(self.words, self.settings.affix_perplexity, trusted)

    def _vectors_of(self, wanted: set[str]) -> semantics.Vectors:
        from segmentation.methods.morfessor import vectors

        if self.settings.vectors:
            return vectors.read_vectors(self.settings.vectors, wanted, self.text.normalizer)
        if self.text.text is None:
            raise InputError(
                "`semantic` learns its vectors from running text, and this is a word list; "
                "give text, or `vectors: FILE`"
            )
        return vectors.learn_vectors(self.text.text, self.seed)
