"""The neural fallback: the encoder-decoder, taught to annotate a word with its analysis."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from corpora.support.training.settings import running_device
from segmentation.analyzer.analysis import TAG, Analysis, inner_cuts
from segmentation.analyzer.fallbacks.affixes import Affixes
from segmentation.analyzer.settings import FallbackSettings
from segmentation.graphemes import Graphemes
from segmentation.networks.model import EncoderDecoder, Rewrite

# No word holds a space, so no mark can be taken for one of the word's own symbols.
_PREFIX_END, _STEM_END, _CUT, _LEXICAL = " -", " |", " ^", " :"
_EXAMPLES, _MOST_EPOCHS = 30_000, 60
_MARGIN = 9.0
"""Hypotheses about 8,000 times less likely than the best are not followed."""

Split = Callable[[str], Sequence[str]]


class NeuralAnalyzer:
    """Copies a word, and writes into it the cuts, the rest of the lemma and the tags.

    `qaltampek` becomes `q a l t a | :g :h ^ m p e k :<N> :<Rel>`. The stem is never respelled,
    so a root that the model has not seen costs nothing.
    """

    def __init__(self, model: EncoderDecoder, settings: FallbackSettings, graphemes: Graphemes):
        self._model, self.settings = model, settings
        self._split = _splitter(settings, graphemes)

    @classmethod
    def train(
        cls,
        analyses: Sequence[Analysis],
        settings: FallbackSettings,
        graphemes: Graphemes,
        seed: int = 0,
        checkpoints: Path | None = None,
    ) -> Self:
        """Learn from generated forms."""
        split = _splitter(settings, graphemes)
        pairs = [(split(analysis.form), _annotate(analysis, split)) for analysis in analyses]
        epochs = min(_MOST_EPOCHS, max(1, round(_EXAMPLES / len(pairs))))
        settings = settings.with_defaults(epochs=epochs)
        model = EncoderDecoder.train(pairs, settings, seed=seed, checkpoints=checkpoints)
        return cls(model, settings, graphemes)

    def analyze(self, words: Sequence[str]) -> list[list[Analysis]]:
        """The beam's hypotheses that spell each word, the likeliest first."""
        beams = self._model.search(list(map(self._split, words)), self.settings.beam, _MARGIN)
        return [
            [found for found in map(_read, beam) if found.form == word and found.lemma]
            for word, beam in zip(words, beams, strict=True)
        ]

    def save(self, folder: Path) -> None:
        """Write the model into an existing folder."""
        self._model.save(folder)

    @classmethod
    def load(cls, folder: Path, settings: FallbackSettings, graphemes: Graphemes) -> Self:
        """Read what `save` wrote."""
        return cls(EncoderDecoder.load(folder, running_device(settings)), settings, graphemes)


def _splitter(settings: FallbackSettings, graphemes: Graphemes) -> Split:
    return graphemes.split if settings.units == "graphemes" else list


def _annotate(analysis: Analysis, split: Split) -> list[str]:
    prefixes, suffixes, lexical = Affixes.of(analysis)
    start, end = sum(map(len, prefixes)), len(analysis.form) - sum(map(len, suffixes))
    tail, *tagged = TAG.split(lexical)
    marks = [(cut, _PREFIX_END) for cut in analysis.cuts[: len(prefixes)]]
    marks += [(end, _STEM_END), *[(end, _LEXICAL + symbol) for symbol in split(tail)]]
    marks += [(cut, _CUT) for cut in analysis.cuts if cut > start]
    marks += [(len(analysis.form), _LEXICAL + part) for part in tagged if part]
    symbols: list[str] = []
    copied = 0
    for position, mark in marks:
        symbols += [*split(analysis.form[copied:position]), mark]
        copied = position
    return [*symbols, *split(analysis.form[copied:])]


def _read(hypothesis: Rewrite) -> Analysis:
    form = lexical = ""
    cuts = set()
    start = end = 0
    for symbol in hypothesis.symbols:
        if symbol.startswith(_LEXICAL):
            lexical += symbol.removeprefix(_LEXICAL)
        elif symbol == _STEM_END:
            end = len(form)
        elif symbol in (_PREFIX_END, _CUT):
            cuts.add(len(form))
            start = len(form) if symbol == _PREFIX_END else start
        else:
            form += symbol
    inner = inner_cuts(cuts, form)
    return Analysis(form, form[start:end] + lexical, inner, "neural", -hypothesis.log_probability)
