"""Restoring the morphemes of a word, and cutting the word where they meet."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path

from corpora.support.stored import Stored
from corpora.support.training.settings import running_device
from segmentation.gold.alignment import align
from segmentation.gold.scores import score_segmenter
from segmentation.graphemes import Graphemes
from segmentation.methods.supervised.canonical.settings import Seq2seqSettings
from segmentation.networks.model import EncoderDecoder, Rewrite
from segmentation.segmenter import Cuts, Segmenter, TrainingWords

_LEXICON_FILE = "morphemes.json"
_SEARCH_MARGIN = 10.0


class _Lexicon(Stored):
    entries: list[str]
    """The morphemes of the annotations, and their pairs."""


class CanonicalSegmenter(Segmenter):
    """Of the decoder's best analyses, prefers one made of known morphemes."""

    def __init__(
        self,
        model: EncoderDecoder,
        lexicon: Iterable[str],
        graphemes: Graphemes,
        settings: Seq2seqSettings,
    ):
        self._model, self._lexicon = model, frozenset(lexicon)
        self._graphemes, self._settings = graphemes, settings
        self._latest: tuple[list[str], list[list[str]]] = [], []

    @classmethod
    def train(cls, settings: Seq2seqSettings, words: TrainingWords) -> "CanonicalSegmenter":
        """Learn from the annotations. With a dev file, the epoch with the best F1 is kept."""
        examples = settings.examples(words)
        analyses = list(dict.fromkeys((word, each.canonical) for word, each in examples.train))
        lexicon = {entry for _, morphemes in analyses for entry in _entries(morphemes)}

        def dev_error(model: EncoderDecoder) -> float:
            segmenter = cls(model, lexicon, words.graphemes, settings)
            return 1 - score_segmenter(segmenter, examples.dev).sigmorphon_f1

        model = EncoderDecoder.train(
            [(word, " ".join(morphemes)) for word, morphemes in analyses],
            settings,
            dev_error if examples.dev else None,
            words.seed,
            words.checkpoints,
        )
        return cls(model, lexicon, words.graphemes, settings)

    def canonical(self, words: Sequence[str]) -> list[list[str]]:
        # Scoring asks for the cuts and then the morphemes of the same words.
        asked, morphemes = self._latest
        if asked != list(words):
            found = self._model.search(words, self._settings.beam, _SEARCH_MARGIN)
            morphemes = [
                self._best(each) or [word] for word, each in zip(words, found, strict=True)
            ]
            self._latest = list(words), morphemes
        return morphemes

    def _best(self, hypotheses: list[Rewrite]) -> list[str]:
        scored = []
        for symbols, log_probability in hypotheses:
            morphemes = "".join(symbols).split()
            novelties = sum(entry not in self._lexicon for entry in _entries(morphemes))
            scored.append((log_probability - self._settings.novelty_penalty * novelties, morphemes))
        return max(scored)[1]

    def cuts(self, words: Sequence[str]) -> list[Cuts]:
        return list(map(self._surface_cuts, words, self.canonical(words)))

    def _surface_cuts(self, word: str, morphemes: list[str]) -> Cuts:
        allowed = self._graphemes.boundaries(word)
        return tuple(cut for cut in align(word, morphemes)[0] if cut in allowed)

    def save(self, folder: Path) -> None:
        self._model.save(folder)
        _Lexicon(entries=sorted(self._lexicon)).write(folder / _LEXICON_FILE)

    @classmethod
    def load(
        cls, settings: Seq2seqSettings, folder: Path, graphemes: Graphemes
    ) -> "CanonicalSegmenter":
        """Read what `save` wrote."""
        model = EncoderDecoder.load(folder, running_device(settings))
        return cls(model, _Lexicon.read(folder / _LEXICON_FILE).entries, graphemes, settings)


def _entries(morphemes: Sequence[str]) -> list[str]:
    """Each morpheme, and each pair of neighbours, where a word's edges are neighbours too."""
    return [*morphemes, *map(" ".join, pairwise(["", *morphemes, ""]))]
