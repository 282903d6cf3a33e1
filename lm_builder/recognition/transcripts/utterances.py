"""From transcripts as they were written to the words that are scored."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, TypeVar
from unicodedata import normalize

from corpora.reading.lines import split_tokens
from corpora.reading.transcripts.alternations import alternation_of, readings, with_first_reading
from corpora.reading.transcripts.line_formats import is_ignored
from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.reading.transcripts.utterance import (
    Origin,
    TimedTokens,
    Transcripts,
    Utterance,
)
from corpora.reserved import SENTENCE_END, SENTENCE_START, is_event
from corpora.support.errors import InputError
from corpora.support.files import write_text
from lm_builder.recognition.transcripts.rejoiner import Rejoiner
from segmentation.units.marking import WORD_START, WORD_TAG, Marking
from segmentation.units.telling import check_marks

if TYPE_CHECKING:
    from corpora.normalize import Normalizer

Words = list[str]

_Text = TypeVar("_Text")
_BATCH_TEXTS = _SAMPLE_TEXTS = 5000
_BATCH_HYPOTHESES = 20_000
_MAY_BE_FILLER = re.compile(r"[<\[!](?<!\S.)\S+")


class Row(NamedTuple):
    """The tokens of one line, with accents composed."""

    line: int
    tokens: list[str]


def write_lines(path: Path, lines: Iterable[object]) -> None:
    """Write one item a line."""
    write_text(path, "".join(f"{line}\n" for line in lines))


def rejoined(transcripts: Transcripts, marking: Marking | None) -> Transcripts:
    """The same transcripts in words. Marks that `marking` does not explain are refused."""
    units = split_tokens(" ".join(entry.text for entry in sample_of(transcripts.entries)))
    check_marks(units, marking, str(transcripts.origin))
    if marking is None or _lacks_word_boundaries(units, marking):
        return transcripts
    rejoiner, origin = Rejoiner(marking), transcripts.origin
    words = transcripts.with_entries(
        _rejoined(entry, rejoiner, origin) for entry in transcripts.entries
    )
    rejoiner.report(origin)
    return words


def sample_of(texts: Sequence[_Text]) -> Sequence[_Text]:
    """Enough texts, from all over, to show how all of them are written."""
    return texts[:: len(texts) // _SAMPLE_TEXTS + 1]


def _rejoined(utterance: Utterance, rejoiner: Rejoiner, origin: Origin) -> Utterance:
    if timed := utterance.timed:
        words = rejoiner.rejoin_timed(*timed)
        timed = TimedTokens(
            [word for word, _ in words],
            [timed.starts[places[0]] for _, places in words],
            [timed.ends[places[-1]] for _, places in words],
        )
        return with_first_reading(
            utterance._replace(text=" ".join(timed.tokens), timed=timed), origin
        )
    texts = [rejoiner.rejoin(text) for text in readings(utterance, origin)]
    alternated = alternation_of(texts) if len(texts) > 1 else None
    return utterance._replace(text=texts[0], alternated=alternated)


def _lacks_word_boundaries(units: list[str], marking: Marking) -> bool:
    """Two markings mark where words part. Plain words read that way would run together."""
    if marking.style == "tag":
        return WORD_TAG not in units
    return marking.style == "sentencepiece" and not any(unit[0] == WORD_START for unit in units)


def words_of_texts(texts: Iterable[str], normalizer: "Normalizer | None" = None) -> list[Words]:
    """The words of each text. Any Unicode space parts words, and `[noise]` is not one."""
    return list(map(word_splitter(normalizer), word_lines(texts, normalizer)))


def word_lines(texts: Iterable[str], normalizer: "Normalizer | None") -> Iterator[str]:
    """The same, one text after the other, and still to be cut by `word_splitter`."""
    texts = iter(texts)
    while lines := [text.replace("\n", " ") for text in islice(texts, _BATCH_TEXTS)]:
        batch = "\n".join(lines)
        if any(start in batch for start in "<[!"):
            batch = _MAY_BE_FILLER.sub(lambda token: "" if is_filler(token[0]) else token[0], batch)
        batch = normalizer.normalize(batch) if normalizer else normalize("NFC", batch)
        yield from batch.split("\n")


def word_splitter(normalizer: "Normalizer | None") -> Callable[[str], Words]:
    """A normaliser has already decided which Unicode spaces part words."""
    return split_tokens if normalizer else str.split


def in_batches(lists: Iterable[Sequence[int]]) -> Iterator[list[Sequence[int]]]:
    """Consecutive n-best lists, with some thousands of hypotheses at a time."""
    batch, room = [], _BATCH_HYPOTHESES
    for places in lists:
        batch.append(places)
        if (room := room - max(len(places), 1)) <= 0:
            yield batch
            batch, room = [], _BATCH_HYPOTHESES
    if batch:
        yield batch


def is_filler(token: str) -> bool:
    """Whether a token is no word, as `[noise]`, `<s>` and Kaldi's `!SIL` are. `<unk>` is one."""
    return token in (SENTENCE_START, SENTENCE_END, "!SIL") or is_event(token)


def transcript_words(
    transcripts: Transcripts, marking: Marking | None, normalizer: "Normalizer | None" = None
) -> dict[str, Words]:
    """The words of each utterance: rejoined if a marking is given, and then normalised."""
    entries = rejoined(transcripts, marking).entries
    texts = {entry.name: entry.text for entry in entries if not is_ignored(entry)}
    return dict(zip(texts, words_of_texts(texts.values(), normalizer), strict=True))


def read_references(
    source: Source, marking: Marking | None = None, normalizer: "Normalizer | None" = None
) -> dict[str, Words]:
    """The words of each utterance, from any kind of transcript that has ids."""
    transcripts = read_transcripts(
        source, choose=lambda guess: "kaldi" if guess in (None, "text") else guess
    )
    if transcripts.utterances and not transcripts.has_ids:
        raise InputError("has no ids; give each utterance's id with its text", transcripts.origin)
    references = transcript_words(transcripts, marking, normalizer)
    if not any(references.values()):
        raise InputError(
            "holds no words; give lines of `UTTERANCE word word ...`", transcripts.origin
        )
    return references
