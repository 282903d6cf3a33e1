"""The chain: each word goes to the first stage that is sure of it."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import compress, count
from math import exp
from operator import ne
from pathlib import Path
from typing import TYPE_CHECKING, Self, cast

from corpora.interning import LINE_END_ID
from corpora.reading.formats.sentences import TextFormat, read_text
from corpora.reading.in_memory import PathOrLines, as_source
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.settings import nearest
from corpora.support.stored import Stored
from segmentation.analyzer import wx
from segmentation.analyzer.analysis import STAGES, AnalysedSentence, Analysis, Stage, inner_cuts
from segmentation.analyzer.fallbacks.guesser import Guesser
from segmentation.analyzer.rules.att import Side
from segmentation.analyzer.rules.grammar import Grammar, Kind
from segmentation.analyzer.settings import FallbackSettings, HybridSettings
from segmentation.analyzer.stems.listed import Stem, write_stems
from segmentation.analyzer.text.disambiguation import disambiguate
from segmentation.analyzer.text.forms import FormBlock, form_blocks
from segmentation.graphemes import Graphemes
from segmentation.segmenter import Cuts, Segmenter

if TYPE_CHECKING:
    from segmentation.analyzer.fallbacks.neural import NeuralAnalyzer
    from segmentation.tagger.model import Tagger

_DESCRIPTION, _GUESSER, _MORFESSOR = "analyzer.json", "guesser.json", "morfessor"
STEMS_FILE = "stems.tsv"


class _Description(Stored):
    kind: Kind
    boundary: str
    surface: Side | None
    guesser: bool
    neural: FallbackSettings | None


@dataclass
class Analyzer(Segmenter):
    """A grammar, and the stages that were built from it."""

    grammar: Grammar
    graphemes: Graphemes = field(default_factory=Graphemes)
    guesser: Guesser | None = None
    neural: "NeuralAnalyzer | None" = None
    morfessor: Segmenter | None = None
    confidence: float = 0.5
    added_stems: Sequence[Stem] = ()

    @property
    def stages(self) -> list[Stage]:
        """The stages that can be asked for."""
        return [stage for stage in STAGES if stage == "rules" or getattr(self, stage)]

    @property
    def chain(self) -> list[Stage]:
        """The stages that run by default: the neural model stands in for the guesser."""
        return [stage for stage in self.stages if not (stage == "guesser" and self.neural)]

    def analyze(
        self, words: Sequence[str], stages: Collection[str] | None = None, lowered: bool = False
    ) -> list[list[Analysis]]:
        """The analyses of each word, the best first. WX is answered in WX.

        With Morfessor among the stages, the others leave to it the words they are unsure of.
        `lowered` words may have lost the capital that a name has in the grammar.
        """
        stages = stages or self.chain
        for name in stages:
            if name not in self.stages:
                remedy = "run `lm-builder analyzer build`" if name in STAGES else None
                raise InputError(f"there is no {name} stage; {remedy or nearest(name, STAGES)}")
        distinct = list(dict.fromkeys(words))
        native = self.grammar.all_native(distinct)
        found: list[list[Analysis]] = (
            self.grammar.analyze_all(native, lowered) if "rules" in stages else [[] for _ in native]
        )
        for stage in STAGES[1:]:
            if stage in stages and (pending := [at for at, own in enumerate(found) if not own]):
                answers = self._ask(stage, [native[at] for at in pending], "morfessor" in stages)
                for at, analyses in zip(pending, answers, strict=True):
                    found[at] = analyses
        for at in compress(count(), map(ne, distinct, native)):
            found[at] = list(map(wx.analysis_in_wx, found[at]))
        if len(distinct) == len(words):
            return found
        of_word = dict(zip(distinct, found, strict=True))
        return [of_word[word] for word in words]

    def analyze_text(
        self,
        text: PathOrLines,
        stages: Collection[str] | None = None,
        tagger: "Tagger | None" = None,
        text_format: TextFormat | None = None,
    ) -> Iterator[AnalysedSentence]:
        """The forms of each line of a file or a list, with their analyses.

        A tagger keeps the analyses that fit the context.
        """
        known: AnalysedSentence = [("\n", [])]
        for block, analyses in self.analyze_blocks(text, stages, text_format):
            known[block.first_new :] = zip(block.new_forms, analyses, strict=True)
            sentence: AnalysedSentence = []
            for form in block.ids:
                if form == LINE_END_ID:
                    yield disambiguate(sentence, tagger) if tagger else sentence
                    sentence = []
                else:
                    sentence.append(known[form])

    def analyze_blocks(
        self, text: PathOrLines, stages: Collection[str] | None, text_format: TextFormat | None
    ) -> Iterator[tuple[FormBlock, list[list[Analysis]]]]:
        """The same text as numbered forms, each block with the analyses of its new ones."""
        grammar = self.grammar if not stages or "rules" in stages else None
        for block in form_blocks(read_text(as_source(text), text_format or TextFormat()), grammar):
            yield block, self.analyze(block.new_forms, stages)

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return [
            self._at_graphemes(analyses[0]) if analyses else ()
            for analyses in self.analyze(words, lowered=True)
        ]

    def _at_graphemes(self, analysis: Analysis) -> Cuts:
        """A cut inside a grapheme moves to that grapheme's end."""
        allowed = self.graphemes.boundaries(analysis.form) if analysis.cuts else ()
        moved = {next((at for at in allowed if at >= cut), 0) for cut in analysis.cuts}
        return inner_cuts(moved, analysis.form)

    def _ask(self, stage: Stage, words: list[str], may_pass: bool) -> list[list[Analysis]]:
        if stage == "morfessor" and self.morfessor:
            cuts = self.morfessor.cuts(words)
            return [[Analysis(word, "", cut, stage)] for word, cut in zip(words, cuts, strict=True)]
        guesser = cast(Guesser, self.guesser)  # The neural stage never comes without it.
        if stage == "neural" and self.neural:
            # The search is dear, and no hypothesis would be trusted where there is no guess.
            asked = [word for word in words if not may_pass or guesser.has_guess(word)]
            beams = dict(zip(asked, self.neural.analyze(asked), strict=True))
            answers = [guesser.rerank(beams.get(word, [])) for word in words]
        else:
            answers = list(map(guesser.analyze, words))
        return [a if a and (not may_pass or self._is_sure(a, guesser)) else [] for a in answers]

    def _is_sure(self, analyses: list[Analysis], guesser: Guesser) -> bool:
        best = analyses[0]
        agreeing = sum(exp(-other.weight) for other in analyses if other.cuts == best.cuts)
        return (
            agreeing >= self.confidence
            and guesser.generates(best)
            and guesser.lemmas.plausible(best.lemma)
        )

    def save(self, folder: Path) -> None:
        grammar = self.grammar
        write_text(folder / f"grammar.{grammar.kind}", grammar.text)
        if self.added_stems:
            write_stems(folder / STEMS_FILE, self.added_stems)
        if self.guesser:
            self.guesser.save(folder / _GUESSER)
        if self.neural:
            self.neural.save(folder)
        if self.morfessor:
            (folder / _MORFESSOR).mkdir()
            self.morfessor.save(folder / _MORFESSOR)
        _Description(
            kind=grammar.kind,
            boundary=grammar.boundary,
            surface=grammar.surface,
            guesser=self.guesser is not None,
            neural=self.neural.settings if self.neural else None,
        ).write(folder / _DESCRIPTION)

    @classmethod
    def load(cls, folder: Path, settings: HybridSettings, graphemes: Graphemes) -> Self:
        """Read what `save` wrote."""
        stored = _Description.read(folder / _DESCRIPTION)
        grammar = Grammar.read(folder / f"grammar.{stored.kind}", stored.boundary, stored.surface)
        guesser = Guesser.load(folder / _GUESSER) if stored.guesser else None
        neural = None
        if stored.neural and guesser:
            from segmentation.analyzer.fallbacks.neural import NeuralAnalyzer

            neural = NeuralAnalyzer.load(folder, stored.neural, graphemes)
        morfessor = settings.morfessor.load(folder / _MORFESSOR, graphemes)
        return cls(grammar, graphemes, guesser, neural, morfessor, settings.confidence)
