"""Reading and cleaning a recipe's texts in shards.

Each stage leaves parts on disk for the next: the files are unpacked, raw text is cleaned and rid
of repeats, and then each part is normalised and numbered by itself.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from corpora.cleaning.causes import Tally
from corpora.cleaning.steps.alphabet import Alphabet
from corpora.corpus import BYTES_PER_CHUNK, normalize_blocks
from corpora.inspection.changes import Changes
from corpora.interning import Hashes
from corpora.reading import text_parts
from corpora.reading.catalogue import Download, fetch
from corpora.reading.formats.sentences import TextFormat, read_text
from corpora.reading.lines import TextBlock
from corpora.reserved import UNKNOWN_ID
from corpora.splits import sentence_hashes
from corpora.support.cores.shards import Shard, Sharded
from corpora.support.files import read_json, write_json
from corpora.support.memory.limit import check_memory
from corpora.tokens import TokenText
from corpora.word_list import WordList
from lm_builder.pipeline.recipe.corpus_settings import CorpusSettings
from lm_builder.recognition.acoustic.tokens import read_tokens

if TYPE_CHECKING:
    from corpora.cleaning.passage import Cleaning

_STREAMING_BYTES = 100 << 20
_NUMBERING_BYTES_PER_BYTE = 6
_KEY_BYTES_PER_BYTE = 0.2
_TALLY_FILE, _FACTS_FILE, _HASHES_FILE = "tally.json", "facts.json", "hashes.npy"


@dataclass(frozen=True)
class Group:
    """The files of one source, or of dev or test."""

    part: str
    """`train`, `dev` or `test`."""
    files: Sequence[Path | Download]
    text_format: TextFormat
    settings: CorpusSettings

    @property
    def keeps_repeats(self) -> bool:
        """Whether cleaning leaves repeated sentences in."""
        return self.settings.keep_repeats or self.part != "train"

    def cleaning(self) -> "Cleaning":
        """How its text is cleaned, if the recipe asks for that."""
        from lm_builder.text.raw_text import cleaning_for

        settings = self.settings
        return cleaning_for(
            settings.normalizer,
            settings.alphabet,
            **dict(settings.clean or ()),
            keep_repeats=self.keeps_repeats,
        )


class NumberedPart(NamedTuple):
    """The result of a last shard."""

    folder: Path

    def text(self) -> TokenText:
        """Its sentences, over its own words."""
        return TokenText.load(self.folder, "words")

    def hashes(self) -> Hashes:
        """The hash of each sentence."""
        hashes: Hashes = np.load(self.folder / _HASHES_FILE)
        return hashes

    def facts(self) -> "Facts":
        """What is known without opening the text."""
        sentences, word_types, unspellable, changes = read_json(self.folder / _FACTS_FILE)
        return Facts(sentences, word_types, unspellable, Changes.restored(changes))


class Facts(NamedTuple):
    """About one part."""

    sentences: int
    word_types: int
    unspellable_sentences: int
    changes: Changes


class ReadGroup(NamedTuple):
    """A group whose shards are done."""

    parts: list[NumberedPart]
    tally_file: Path

    def tally(self) -> Tally:
        """What cleaning did."""
        return Tally.restored(read_json(self.tally_file))


def read_groups(groups: Sequence[Group], folder: Path) -> Sharded[list[ReadGroup]]:
    """Read all groups side by side."""
    stage = [
        [
            Shard(folder / f"read-{number}-{batch}", partial(_read, group, files), _STREAMING_BYTES)
            for batch, files in enumerate(_batches(group.files))
        ]
        for number, group in enumerate(groups)
    ]
    yield _flat(stage)
    if groups[0].settings.clean is not None:
        stage = [
            [
                Shard(
                    folder / f"clean-{number}-{n}", partial(_clean, group, part), _STREAMING_BYTES
                )
                for n, part in enumerate(_parts_of(shards))
            ]
            for number, (group, shards) in enumerate(zip(groups, stage, strict=True))
        ]
        yield _flat(stage)
        stage = [
            [_repeats_shard(group, _parts_of(shards), folder / f"repeats-{number}")]
            for number, (group, shards) in enumerate(zip(groups, stage, strict=True))
        ]
        yield _flat(stage)
    tallies = [shards[0].folder / _TALLY_FILE for shards in stage]
    stage = [
        [
            _numbering_shard(group, part, folder / f"number-{number}-{n}")
            for n, part in enumerate(_parts_of(shards))
        ]
        for number, (group, shards) in enumerate(zip(groups, stage, strict=True))
    ]
    largest = max((shard.expected_bytes for shard in _flat(stage)), default=0)
    check_memory(largest, "reading the text")
    yield _flat(stage)
    return [
        ReadGroup([NumberedPart(shard.folder) for shard in shards], tally)
        for shards, tally in zip(stage, tallies, strict=True)
    ]


def _flat(stage: Sequence[Sequence[Shard]]) -> list[Shard]:
    return [shard for shards in stage for shard in shards]


def _parts_of(shards: Sequence[Shard]) -> list[Path]:
    return [part for shard in shards for part in text_parts.parts_in(shard.folder)]


def _batches(files: Sequence[Path | Download]) -> Iterator[list[Path | Download]]:
    """Neighbouring files that together fill a part."""
    batch: list[Path | Download] = []
    size = 0
    for file in files:
        batch.append(file)
        size += file.stat().st_size if isinstance(file, Path) else text_parts.PART_BYTES
        if size >= text_parts.PART_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _read(group: Group, files: Sequence[Path | Download], folder: Path) -> None:
    paths = [file if isinstance(file, Path) else fetch(file) for file in files]
    records: Iterator[text_parts.Record]
    if group.settings.clean is None:
        blocks = (block for path in paths for block in read_text(path, group.text_format))
        records = ((text, [str(path), *lines]) for text, path, *lines in blocks)
    else:
        from corpora.cleaning.stream import passages_of

        records = ((text, None) for text in passages_of(paths, group.text_format))
    text_parts.write_parts(records, folder)


def _clean(group: Group, part: Path, folder: Path) -> None:
    from corpora.cleaning.stream import clean_passages

    passages = (text for text, _ in text_parts.read_part(part))
    cleaned = clean_passages(passages, group.text_format, group.cleaning())
    text_parts.write_parts((passage.as_record() for passage in cleaned), folder)


def _repeats_shard(group: Group, parts: Sequence[Path], folder: Path) -> Shard:
    size = sum(part.stat().st_size for part in parts)
    keys = 0 if group.keeps_repeats else int(_KEY_BYTES_PER_BYTE * size)
    check_memory(keys, "finding the repeats of the text", "set `keep_repeats`")
    return Shard(folder, partial(_drop_repeats, group, parts), _STREAMING_BYTES + keys)


def _drop_repeats(group: Group, parts: Sequence[Path], folder: Path) -> None:
    from corpora.cleaning.passage import CleanPassage
    from corpora.cleaning.stream import without_repeats

    tally, place = Tally(), [str(group.files[0]), 1, []]
    records = (record for part in parts for record in text_parts.read_part(part))
    texts = without_repeats(map(CleanPassage.of_record, records), group.cleaning(), tally)
    text_parts.write_parts(((text, place) for text in texts if text), folder)
    write_json(folder / _TALLY_FILE, tally.stored())


def _numbering_shard(group: Group, part: Path, folder: Path) -> Shard:
    needed = _NUMBERING_BYTES_PER_BYTE * part.stat().st_size
    if not folder.is_dir():
        needed = max(needed, BYTES_PER_CHUNK * text_parts.distinct_chunks(part))
    return Shard(folder, partial(_number, group.settings, part), needed, uses_one_core=True)


def _number(settings: CorpusSettings, part: Path, folder: Path) -> None:
    blocks = (
        TextBlock(text, Path(name), *lines) for text, (name, *lines) in text_parts.read_part(part)
    )
    corpus = normalize_blocks(blocks, settings.normalizer)
    changes, read = Changes.of(corpus, settings.normalizer), corpus.sentences
    del corpus
    text = read if settings.alphabet is None or settings.clean else _spellable(read, settings)
    np.save(folder / _HASHES_FILE, sentence_hashes(text))
    TokenText(WordList.of(text.vocabulary), text.ids, text.offsets).save(folder, "words")
    facts = [len(text), len(text.vocabulary), len(read) - len(text), changes.stored()]
    write_json(folder / _FACTS_FILE, facts)


def _spellable(text: TokenText, settings: CorpusSettings) -> TokenText:
    assert settings.alphabet
    spells = Alphabet(read_tokens(settings.alphabet).characters, settings.normalizer).spells
    letters = set(filter(spells, set("".join(text.vocabulary))))
    foreign = np.array([not letters.issuperset(word) for word in text.vocabulary])
    foreign[UNKNOWN_ID] = False
    return text.select(text.sum_by_sentence(foreign[text.ids]) == 0)
