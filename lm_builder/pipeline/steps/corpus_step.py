"""The step that reads, normalises and splits the text once for a whole sweep."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from corpora.cleaning.causes import Tally
from corpora.cleaning.steps.alphabet import Alphabet
from corpora.corpus import Corpus, read_corpus
from corpora.inspection.changes import normalization_changes
from corpora.reading.catalogue import CATALOGUE, Download, fetch
from corpora.reading.formats.sentences import TextFormat
from corpora.reserved import RESERVED, UNKNOWN_ID
from corpora.splits import consecutive, hold_out, sentence_hashes, shared_fraction
from corpora.support.errors import InputError
from corpora.support.files import read_json, write_json
from corpora.support.progress import log
from corpora.tokens import TokenText
from lm_builder.pipeline.engine.fingerprint import library_versions
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.corpus_settings import CorpusSettings
from lm_builder.recognition.acoustic.tokens import read_tokens
from lm_builder.text.trimming import most_like, without_copies

_SUMMARY_FILE = "corpus.json"
_CLEANING_LIBRARIES = ("ftfy", "icu4py", "pycld2", "sentencex")


@dataclass(frozen=True)
class Splits:
    """Words in one shared vocabulary, which lists the training words first."""

    train: TokenText
    dev: TokenText
    test: TokenText
    sources: dict[str, TokenText]
    """The parts of `train`, if there are several."""
    source_weights: dict[str, float]
    """The weights that the recipe gives to some of them."""


@dataclass(frozen=True, eq=False)
class CorpusStep(Step):
    """Raw files to `Splits`."""

    settings: CorpusSettings
    seed: int
    kind = "corpus"
    version = 3

    def inputs(self) -> Any:
        cleaners = library_versions(*_CLEANING_LIBRARIES) if self.settings.clean else []
        return [self.settings, self.settings.training_sources, self.seed, cleaners]

    def compute(self, folder: Path) -> None:
        settings = self.settings
        if settings.name:
            entry = CATALOGUE[settings.name]
            log.info(f"{settings.name} is under {entry.licence}. {entry.credit}")
        tallies: defaultdict[str, Tally] = defaultdict(Tally)
        corpora = {
            source.name: self._read(source.train, source, "train", tallies)
            for source in settings.training_sources
        }
        given = {"dev": settings.dev, "test": settings.test}
        held = {
            part: self._read(files, settings, part, tallies)
            for part, files in given.items()
            if files
        }
        dropped: Counter[str] = Counter()
        sources = {name: self._spellable(text, "train", dropped) for name, text in corpora.items()}
        parts = {part: self._spellable(text, part, dropped) for part, text in held.items()}
        if len(parts) < len(given):
            self._hold_out(sources, parts)
        repeats, selection = self._trim(sources, parts["dev"])
        train = TokenText.concatenate(list(sources.values()))
        parts = {"train": train, "dev": parts["dev"], "test": parts["test"]}
        for part, text in parts.items():
            if (text.ids == UNKNOWN_ID).all():
                name = "training" if part == "train" else part
                raise InputError(f"the {name} text holds no word but <unk>; give more text")
        words = (word for text in parts.values() for word in text.type_counts())
        vocabulary = [*RESERVED, *dict.fromkeys(words)]
        TokenText.concatenate([text.in_vocabulary(vocabulary) for text in parts.values()]).save(
            folder, "words"
        )
        raw_counts = sum((corpus.raw_counts for corpus in corpora.values()), Counter[str]())
        lines = TokenText.concatenate([corpus.lines for corpus in corpora.values()])
        summary = {
            **{part: _sizes(text) for part, text in parts.items()},
            "sources": {name: len(text) for name, text in sources.items()},
            "held_out": [part for part in given if part not in held],
            "dev_in_train": shared_fraction(train, parts["dev"]),
            "test_in_train": shared_fraction(train, parts["test"]),
            "word_oov_curve": _word_oov_curve(train.in_vocabulary(vocabulary), parts["test"]),
            "unspellable_sentences": dict(dropped),
            "cleaning": {part: tally.as_dict() for part, tally in tallies.items()},
            "repeats": repeats,
            "selection": selection,
            "normalization": normalization_changes(Corpus(lines, raw_counts), settings.normalizer),
        }
        write_json(folder / _SUMMARY_FILE, summary)

    def summary(self) -> dict[str, Any]:
        """Sizes, overlap, and what was changed or dropped."""
        return dict(read_json(self.folder / _SUMMARY_FILE))

    def splits(self) -> Splits:
        """The cached text."""
        summary, text = self.summary(), TokenText.load(self.folder, "words")
        sizes = [summary[part]["sentences"] for part in ("train", "dev", "test")]
        train, dev, test = consecutive(text, sizes)
        sources = summary["sources"]
        if len(sources) == 1:
            return Splits(train, dev, test, {}, {})
        parts = consecutive(train, list(sources.values()))
        weights = {source.name: source.weight for source in self.settings.sources if source.weight}
        return Splits(train, dev, test, dict(zip(sources, parts, strict=True)), weights)

    def _read(
        self,
        texts: Sequence[Path | Download],
        text_format: TextFormat,
        part: str,
        tallies: defaultdict[str, Tally],
    ) -> Corpus:
        settings = self.settings
        paths = [text if isinstance(text, Path) else fetch(text) for text in texts]
        if settings.clean is None:
            return read_corpus(paths, settings.normalizer, text_format)
        from lm_builder.text.raw_text import cleaning_for, read_raw

        cleaning = cleaning_for(
            settings.normalizer,
            settings.alphabet,
            **dict(settings.clean),
            keep_repeats=settings.keep_repeats or part != "train",
        )
        corpus, tally = read_raw(paths, text_format, cleaning)
        tallies[part].add(tally)
        return corpus

    def _trim(
        self, sources: dict[str, TokenText], dev: TokenText
    ) -> tuple[dict[str, int], dict[str, float]]:
        """Drop copies and unselected sentences. Gives the words copied and the shares kept."""
        repeats, selection = {}, {}
        first = next(iter(sources))
        for source in self.settings.training_sources:
            name, text = source.name, sources[source.name]
            if not self.settings.keep_repeats:
                sources[name] = without_copies(text, dev)
            if copied := len(text.ids) - len(sources[name].ids):
                repeats[name] = copied
            if source.keep is not None:
                share = None if source.keep == "auto" else source.keep
                sources[name], selection[name] = most_like(
                    sources[first], sources[name], dev, share
                )
        return repeats, selection

    def _spellable(self, corpus: Corpus, part: str, dropped: Counter[str]) -> TokenText:
        text, alphabet = corpus.sentences, self.settings.alphabet
        if alphabet is None or self.settings.clean:
            return text
        spells = Alphabet(read_tokens(alphabet).characters, self.settings.normalizer).spells
        letters = set(filter(spells, set("".join(text.vocabulary))))
        foreign = np.array([not letters.issuperset(word) for word in text.vocabulary])
        foreign[UNKNOWN_ID] = False
        kept = text.sum_by_sentence(foreign[text.ids]) == 0
        if not kept.any():
            raise InputError(f"these tokens spell no sentence of {part}; check the file", alphabet)
        dropped[part] += len(text) - int(kept.sum())
        return text.select(kept)

    def _hold_out(self, sources: dict[str, TokenText], parts: dict[str, TokenText]) -> None:
        """Take the missing parts from the first source, and remove them from all sources."""
        first, *others = sources
        sources[first], dev, test = hold_out(
            sources[first], "dev" not in parts, "test" not in parts, self.seed
        )
        held = {part: text for part, text in (("dev", dev), ("test", test)) if text is not None}
        parts |= held
        taken = np.concatenate([sentence_hashes(text) for text in held.values()])
        for name in others:
            sources[name] = sources[name].select(~np.isin(sentence_hashes(sources[name]), taken))
            if not len(sources[name]):
                raise InputError(f"all of the source {name} was held out; give `dev` and `test`")


def _sizes(text: TokenText) -> dict[str, int]:
    lengths = np.array([len(word) + 1 for word in text.vocabulary])
    counts = text.counts()
    counts[UNKNOWN_ID] = 0
    return {
        "sentences": len(text),
        "words": int(counts.sum()),
        "word_types": int(np.count_nonzero(counts)),
        "characters": int(counts @ lengths),
    }


def _word_oov_curve(train: TokenText, test: TokenText) -> list[tuple[int, float]]:
    """The test OOV rate of word lists of growing size."""
    counts = train.counts()
    counts[UNKNOWN_ID] = 0
    ranked = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
    covered = np.cumsum(test.in_vocabulary(train.vocabulary).counts()[ranked])
    sizes = np.unique(np.geomspace(min(10, len(ranked)), len(ranked), 30).round().astype(int))
    words = int(np.count_nonzero(test.ids != UNKNOWN_ID))
    return [(int(size), 1 - int(covered[size - 1]) / words) for size in sizes]
