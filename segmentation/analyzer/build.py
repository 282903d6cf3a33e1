"""Building the chain from a grammar, and opening a grammar or a built folder."""

from dataclasses import replace
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.progress import log
from segmentation.analyzer.analysis import BOUNDARY, Analysis
from segmentation.analyzer.chain import Analyzer
from segmentation.analyzer.fallbacks.guesser import Guesser
from segmentation.analyzer.rules.att import Side
from segmentation.analyzer.rules.forms import sample
from segmentation.analyzer.rules.grammar import BUNDLED, Grammar
from segmentation.analyzer.settings import HybridSettings
from segmentation.analyzer.stems.grow import propose_stems
from segmentation.analyzer.stems.listed import Stem, read_stems, with_stems
from segmentation.segmenter import TrainingWords
from segmentation.trained import TrainedSegmenter

GUESSER_FORMS = 50_000


def load_analyzer(
    grammar: Path | str,
    guess: bool = False,
    boundary: str = BOUNDARY,
    surface: Side | None = None,
) -> Analyzer:
    """Open a grammar file, a built folder or a bundled name. `guess` adds a missing guesser."""
    path = BUNDLED.get(grammar, Path(grammar)) if isinstance(grammar, str) else grammar
    if path.is_dir():
        analyzer = TrainedSegmenter.load(path).segmenter
        if not isinstance(analyzer, Analyzer):
            raise InputError("holds no analyzer; make one with `lm-builder analyzer build`", path)
    else:
        analyzer = Analyzer(Grammar.read(path, boundary, surface))
    if guess and not analyzer.guesser:
        analyzer.guesser = Guesser.train(sample(analyzer.grammar.rules, GUESSER_FORMS, seed=0))
    return analyzer


def build_analyzer(settings: HybridSettings, words: TrainingWords) -> Analyzer:
    """Train the stages. A built folder brings its neural model, which is not trained again."""
    given = load_analyzer(settings.grammar, boundary=settings.boundary, surface=settings.surface)
    grammar = given.grammar
    counts = {grammar.native(word): count for word, count in words.counts.items()}
    if words.normalizer.lowercase and 2 * len(counts.keys() - words.counts.keys()) > len(counts):
        raise InputError(
            "the text is in WX, where capitals are letters of their own; set "
            "`normalize.lowercase` to false"
        )
    stems: list[Stem] = read_stems(settings.stems, grammar) if settings.stems else []
    grammar = with_stems(grammar, stems)
    if settings.grow:
        if not counts:
            raise InputError("`grow` finds stems in a text; give one with --grow")
        grown = propose_stems(grammar, counts, settings.grow_forms)
        log.info("Added %s stems that the text bears out.", f"{len(grown):,}")
        grammar, stems = with_stems(grammar, grown), stems + grown

    analyzer = Analyzer(grammar, words.graphemes, confidence=settings.confidence, added_stems=stems)
    forms: list[Analysis] = []
    if settings.fallback != "morfessor" or not counts:
        forms = sample(grammar.rules, max(GUESSER_FORMS, settings.neural.forms), words.seed)
    # With no text, Morfessor learns its morphs from the generated forms.
    counts = counts or {analysis.form: 1 for analysis in forms[:GUESSER_FORMS]}
    text = words.text if counts == words.counts else None
    analyzer.morfessor = settings.morfessor.train(replace(words, counts=counts, text=text))
    if settings.fallback != "morfessor":
        analyzer.guesser = Guesser.train(forms)
    if settings.fallback == "neural":
        from segmentation.analyzer.fallbacks.neural import NeuralAnalyzer

        analyzer.neural = given.neural or NeuralAnalyzer.train(
            forms[: settings.neural.forms],
            settings.neural,
            words.graphemes,
            words.seed,
            words.checkpoints,
        )
    return analyzer
