"""The step that reads, normalises and splits the text once for a whole sweep."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from corpora.cleaning.causes import Tally
from corpora.corpus import check_has_words
from corpora.inspection.changes import Changes
from corpora.interning import Hashes
from corpora.merging import BYTES_PER_WORD_TYPE, merged
from corpora.reading.catalogue import CATALOGUE
from corpora.splits import among, consecutive, held_out_sentences, shared_fraction
from corpora.support.cores.shards import Sharded, finish
from corpora.support.errors import InputError
from corpora.support.files import digest_of, read_json, write_json
from corpora.support.memory.limit import check_memory
from corpora.support.progress import log
from corpora.tokens import Mask, TokenText
from lm_builder.pipeline.engine.fingerprint import library_versions
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.recipe.corpus_settings import CorpusSettings
from lm_builder.pipeline.steps.corpus_shards import Group, ReadGroup, read_groups
from lm_builder.pipeline.steps.saved_splits import save_splits
from lm_builder.text.trimming import most_like, originals

_BYTES_PER_SENTENCE = 70
_HEAPS_EXPONENT = 0.75
"""Word types grow about like this power of the text's length."""
_SUMMARY_FILE, _SOURCES_FILE = "corpus.json", "sources.json"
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


class _Sentences(NamedTuple):
    text: TokenText
    hashes: Hashes

    def select(self, kept: Mask) -> "_Sentences":
        return self if kept.all() else _Sentences(self.text.select(kept), self.hashes[kept])


@dataclass(frozen=True, eq=False)
class CorpusStep(Step):
    """Raw files to `Splits`."""

    settings: CorpusSettings
    seed: int
    kind = "corpus"
    version = 5
    shards_hold_text = True

    def inputs(self) -> Any:
        cleaners = library_versions(*_CLEANING_LIBRARIES) if self.settings.clean else []
        return [self.settings, self.settings.training_sources, self.seed, cleaners]

    def shards(self) -> Sharded[list[ReadGroup]]:
        return read_groups(self._groups(), self.checkpoints)

    def expected_bytes(self) -> int:
        return super().expected_bytes() + _joining_bytes(finish(self.shards()))

    def compute(self, folder: Path) -> None:
        settings = self.settings
        if settings.name:
            entry = CATALOGUE[settings.name]
            log.info(f"{settings.name} is under {entry.licence}. {entry.credit}")
        groups, read = self._groups(), finish(self.shards())
        reading = self._reading_summary(groups, read)
        check_memory(_joining_bytes(read), "joining the text", "give less text")
        texts = _in_one_vocabulary(read)
        sources = {source.name: texts.pop(0) for source in settings.training_sources}
        parts = {group.part: texts.pop(0) for group in groups[len(sources) :]}
        held_out = [part for part in ("dev", "test") if part not in parts]
        if held_out:
            self._hold_out(sources, parts)
        repeats, selection = self._trim(sources, parts["dev"].text)
        dev, test = parts["dev"], parts["test"]
        hashes = np.concatenate([source.hashes for source in sources.values()])
        train = [source.text for source in sources.values()]
        summary = {
            **save_splits(folder, train, dev.text, test.text),
            "sources": dict(zip(sources, map(len, train), strict=True)),
            "held_out": held_out,
            "dev_in_train": shared_fraction(hashes, dev.hashes),
            "test_in_train": shared_fraction(hashes, test.hashes),
            **reading,
            "repeats": repeats,
            "selection": selection,
        }
        for part in ("train", "dev", "test"):
            if not summary[part]["words"]:
                name = "training" if part == "train" else part
                raise InputError(f"the {name} text holds no word but <unk>; give more text")
        write_json(folder / _SUMMARY_FILE, summary)
        write_json(folder / _SOURCES_FILE, _described_files(groups))

    def source_files(self) -> list[dict[str, str]]:
        """The role, the name and the hash of each file that was read."""
        return list(read_json(self.folder / _SOURCES_FILE))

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

    def _groups(self) -> list[Group]:
        settings = self.settings
        given = {"dev": settings.dev, "test": settings.test}
        return [
            *(
                Group("train", source.train, source, settings)
                for source in settings.training_sources
            ),
            *(Group(part, files, settings, settings) for part, files in given.items() if files),
        ]

    def _reading_summary(
        self, groups: Sequence[Group], read: Sequence[ReadGroup]
    ) -> dict[str, Any]:
        """What the shards changed and dropped. A group of which nothing is left is refused."""
        tallies: defaultdict[str, Tally] = defaultdict(Tally)
        changes, unspellable, alphabet = Changes(), Counter[str](), self.settings.alphabet
        for group, done in zip(groups, read, strict=True):
            facts = [part.facts() for part in done.parts]
            if self.settings.clean is not None:
                from lm_builder.text.raw_text import check_words_are_left

                check_words_are_left(done.tally(), group.files)
                tallies[group.part].add(done.tally())
            check_has_words(sum(part.changes.totals["words"] for part in facts), group.files)
            if not any(part.sentences for part in facts):
                raise InputError(
                    f"these tokens spell no sentence of {group.part}; check the file", alphabet
                )
            for part in facts:
                if alphabet and self.settings.clean is None:
                    unspellable[group.part] += part.unspellable_sentences
                if group.part == "train":
                    changes.add(part.changes)
        return {
            "unspellable_sentences": dict(unspellable),
            "cleaning": {part: tally.as_dict() for part, tally in tallies.items()},
            "normalization": changes.summary(),
        }

    def _trim(
        self, sources: dict[str, _Sentences], dev: TokenText
    ) -> tuple[dict[str, int], dict[str, float]]:
        """Drop copies and unselected sentences. Gives the words copied and the shares kept."""
        repeats, selection = {}, {}
        first = next(iter(sources))
        for source in self.settings.training_sources:
            name, words = source.name, len(sources[source.name].text.ids)
            if not self.settings.keep_repeats:
                sources[name] = sources[name].select(originals(*sources[name], dev))
            if copied := words - len(sources[name].text.ids):
                repeats[name] = copied
            if source.keep is not None:
                share = None if source.keep == "auto" else source.keep
                kept, selection[name] = most_like(
                    sources[first].text, sources[name].text, dev, share
                )
                sources[name] = sources[name].select(kept)
        return repeats, selection

    def _hold_out(self, sources: dict[str, _Sentences], parts: dict[str, _Sentences]) -> None:
        """Take the missing parts from the first source, and remove them from all sources."""
        first = next(iter(sources.values()))
        masks = held_out_sentences(first.hashes, "dev" not in parts, "test" not in parts, self.seed)
        for part, kept in zip(("dev", "test"), masks, strict=True):
            if part not in parts:
                parts[part] = first.select(kept)
        taken = first.hashes[masks[0] | masks[1]]
        for name, source in sources.items():
            sources[name] = source.select(~among(source.hashes, taken))
            if not len(sources[name].text):
                raise InputError(f"all of the source {name} was held out; give `dev` and `test`")


def _joining_bytes(read: Sequence[ReadGroup]) -> int:
    """The word types are a guess, and are checked again as they are listed."""
    facts = [part.facts() for group in read for part in group.parts]
    sizes = [(part.changes.totals["words"], part.word_types) for part in facts]
    most_words, its_types = max(sizes, default=(0, 0))
    growth = sum(words for words, _ in sizes) / max(most_words, 1)
    word_types = min(its_types * growth**_HEAPS_EXPONENT, sum(types for _, types in sizes))
    sentences = sum(part.sentences for part in facts)
    return max(_BYTES_PER_SENTENCE * sentences, int(BYTES_PER_WORD_TYPE * word_types))


def _described_files(groups: Sequence[Group]) -> list[dict[str, str]]:
    return [
        {"role": group.part, "name": file.name, "sha256": digest_of(file)}
        if isinstance(file, Path)
        else {"role": group.part, "name": file.address, "sha256": file.sha256}
        for group in groups
        for file in group.files
    ]


def _in_one_vocabulary(read: Sequence[ReadGroup]) -> list[_Sentences]:
    whole = merged(part.text() for group in read for part in group.parts)
    hashes = [np.concatenate([part.hashes() for part in group.parts]) for group in read]
    return list(map(_Sentences, consecutive(whole, list(map(len, hashes))), hashes))
