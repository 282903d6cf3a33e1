"""A recognizer's output, from marked units back to words."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from corpora.reading.in_memory import PathOrLines, Source, as_source
from corpora.reading.lines import read_blocks, split_tokens
from corpora.reading.transcripts.ctm import COMMENT
from corpora.reading.transcripts.ids import guess_ids
from corpora.reading.transcripts.line_formats import parse_stm, parse_trn
from corpora.reading.transcripts.reader import check_format, read_transcripts
from corpora.reading.transcripts.records import record_utterances
from corpora.reading.transcripts.telling import SAMPLE_LINES, marked_format
from corpora.reading.transcripts.utterance import TranscriptFormat, Transcripts, split_rank
from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM, open_output, write_text
from corpora.support.outputs import check_output_file
from corpora.support.progress import log
from lm_builder.evaluation.known_words import (
    Vocabulary,
    read_known_words,
    word_lists_of,
    words_outside,
)
from lm_builder.recognition.transcripts.ctm import CtmRejoiner, may_stream
from lm_builder.recognition.transcripts.rejoiner import MAX_PAUSE, Rejoiner
from segmentation.units.marking import Marking

_Lines = list[tuple[int, str]]
_BATCH_LINES = 20_000
_FEWEST_IDS = 5


def rejoin(
    source: PathOrLines,
    marking: Marking | None = None,
    *,
    line_format: TranscriptFormat | None = None,
    merge: bool = False,
    max_pause: float = MAX_PAUSE,
    encoding: str = "utf-8",
) -> list[str] | dict[Any, Any]:
    """The lines of a file or a list with words for units; for a dict, the words under each id.

    The marking is `left` unless given. `merge` drops repeated hypotheses of n-best lists.
    """
    rejoiner = Rejoiner(marking or Marking(), max_pause)
    if isinstance(source, Mapping):
        return _rejoin_mapping(source, rejoiner, line_format, merge)
    batches = _rejoined_lines(as_source(source, "units"), rejoiner, line_format, merge, encoding)
    return list(chain.from_iterable(batches))


def write_rejoined(
    source: PathOrLines,
    output: Path | str = STANDARD_STREAM,
    marking: Marking | None = None,
    *,
    line_format: TranscriptFormat | None = None,
    merge: bool = False,
    max_pause: float = MAX_PAUSE,
    encoding: str = "utf-8",
    vocabulary: Vocabulary = None,
    unknown_words: Path | str | None = None,
) -> None:
    """Stream what `rejoin` gives into a file, and list the words that `vocabulary` lacks."""
    word_lists = word_lists_of(vocabulary)
    if unknown_words and not word_lists:
        raise InputError("--unknown-words needs the known ones; add --vocabulary FILE")
    if isinstance(source, Mapping):
        listed = read_transcripts(source, line_format, role="hypothesis")
        source = [f"{entry.name} {entry.text}" for entry in listed.entries]
        line_format = listed.layout
    check_output_file(output, [source, *word_lists])
    check_output_file(unknown_words, [source, output, *word_lists])
    known = read_known_words(word_lists) if word_lists else None
    words = Counter[str]()
    rejoiner = Rejoiner(marking or Marking(), max_pause, words if known else None)
    batches = _rejoined_lines(as_source(source, "units"), rejoiner, line_format, merge, encoding)
    with open_output(Path(output)) as stream:
        for lines in filter(None, batches):
            stream.write(("\n".join(lines) + "\n").encode())
            stream.flush()
    if known:
        unknown = words_outside(words, known)
        listing = "".join(f"{word}\t{count}\n" for word, count in unknown)
        log.info(f"distinct words in no word list: {len(unknown):,} of {len(words):,}")
        if unknown_words:
            write_text(Path(unknown_words), listing)
        elif listing:
            log.info(listing[:-1])


def _rejoin_mapping(
    texts: Mapping[Any, Any], rejoiner: Rejoiner, layout: TranscriptFormat | None, merge: bool
) -> dict[Any, Any]:
    _check_options(layout, merge)
    transcripts = read_transcripts(texts, layout, role="hypothesis")
    units = [entry.text for entry in transcripts.entries]
    rejoiner.check(split_tokens(" ".join(units)), transcripts.origin)
    words = list(map(rejoiner.rejoin, units))
    rejoiner.report(transcripts.origin)
    if layout != "nbest":
        return dict(zip(texts, words, strict=True))
    lists = {name: [words[at] for at in places] for name, places in transcripts.ranked().items()}
    return {name: list(dict.fromkeys(found)) if merge else found for name, found in lists.items()}


def _check_options(layout: TranscriptFormat | None, merge: bool) -> None:
    check_format(layout)
    if merge and layout != "nbest":
        raise InputError("--merge merges the hypotheses of n-best lists; add --format nbest")


def _rejoined_lines(
    source: Source, rejoiner: Rejoiner, layout: TranscriptFormat | None, merge: bool, encoding: str
) -> Iterator[list[str]]:
    """Batches of lines. From a pipe, each line is answered as soon as it can be."""
    _check_options(layout, merge)
    batches = _batches(source, encoding)
    first = next(batches, [])
    batches = chain([first], batches)
    if layout is None:
        layout = _guess_format(first)
    if layout == "ctm":
        timed = CtmRejoiner(source, rejoiner, may_stream(source, encoding))
        yield from map(timed.feed, batches)
        yield timed.finish()
    elif layout in ("jsonl", "csv", "tsv"):
        records = record_utterances(
            chain.from_iterable(batches), source, layout, None, "hypothesis"
        )
        table = Transcripts.of(records, layout, source)
        parts = [(e.name if table.has_ids else "", e.text, "") for e in table.entries]
        yield [" ".join(fields) for fields in _rejoin_parts(parts, rejoiner, source)]
    else:
        seen: set[tuple[str, ...]] = set()
        merged = 0
        for batch in batches:
            parts = [_parts(text, layout, source, line) for line, text in batch]
            rows = _rejoin_parts(parts, rejoiner, source)
            if layout == "nbest":
                rows = list(_ranked_rows(rows, batch, source, seen if merge else None))
                merged += len(batch) - len(rows)
            yield list(map(" ".join, rows))
        if merge:
            log.info(f"duplicate hypotheses merged: {merged:,}")
    rejoiner.report(source)


def _guess_format(lines: _Lines) -> TranscriptFormat:
    sample = list(islice(filter(None, (text.strip() for _, text in lines)), SAMPLE_LINES))
    # A few lines may start with `mp3` and `mp4`, and `segment | rejoin` must give them back.
    has_ids = len(sample) >= _FEWEST_IDS and guess_ids(sample).separator.isspace()
    return marked_format(sample) or ("kaldi" if has_ids else "text")


def _batches(source: Source, encoding: str) -> Iterator[_Lines]:
    for block in read_blocks(source, encoding):
        lines = enumerate(block.text[:-1].split("\n"), block.first_line)
        while batch := list(islice(lines, _BATCH_LINES)):
            yield batch


def _parts(text: str, layout: str, source: Source, line: int) -> tuple[str, str, str]:
    """What stands before the units of a line, the units, and what stands after them."""
    if layout == "text":
        return "", text, ""
    if layout in ("kaldi", "nbest"):
        name, *units = text.split(None, 1) or [""]
        return name, "".join(units), ""
    text = text.strip()
    if not text or text.startswith(COMMENT):
        return text, "", ""
    if layout == "trn":
        units_end = parse_trn(text, source, line).end(1)
        return "", text[:units_end], text[units_end:]
    words = parse_stm(text, source, line)[6] or ""
    return text.removesuffix(words).rstrip(), words, ""


def _rejoin_parts(
    parts: list[tuple[str, str, str]], rejoiner: Rejoiner, source: Source
) -> list[list[str]]:
    rejoiner.check(chain.from_iterable(split_tokens(units) for _, units, _ in parts), source)
    return [
        list(filter(None, (before, rejoiner.rejoin(units), after)))
        for before, units, after in parts
    ]


def _ranked_rows(
    rows: list[list[str]], batch: _Lines, source: Source, seen: set[tuple[str, ...]] | None
) -> Iterator[list[str]]:
    """Check the ids of n-best lines, and leave out the hypotheses that were `seen`."""
    for row, (line, _) in zip(rows, batch, strict=True):
        if row:
            hypothesis = (split_rank(row[0], source, line)[0], " ".join(row[1:]))
            if seen is not None:
                if hypothesis in seen:
                    continue
                seen.add(hypothesis)
        yield row
