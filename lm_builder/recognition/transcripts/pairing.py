"""Finding each reference's hypotheses: by id, by line, or by time."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, islice
from typing import NamedTuple

from corpora.reading.transcripts.alternations import with_first_reading
from corpora.reading.transcripts.line_formats import is_ignored, kaldi_utterances
from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.reading.transcripts.records import Role, stem_of
from corpora.reading.transcripts.utterance import (
    TranscriptFormat,
    Transcripts,
    Utterance,
)
from corpora.support.errors import InputError, name_of
from corpora.support.memory.spool import Spool
from corpora.support.progress import log
from lm_builder.recognition.transcripts.utterances import in_batches

_RECORDS, _TIMED = ("jsonl", "csv", "tsv"), ("stm", "ctm")
_SILENCE = Utterance("", "", 0)


class Paired(NamedTuple):
    """A system's output in the order of the references."""

    entries: Spool[Utterance]
    places: Iterable[Sequence[int]]
    """For each reference, the places of its hypotheses in `entries`, best first."""
    missing: int

    def batches(self) -> Iterator[list[list[Utterance]]]:
        """The hypotheses of each reference. One that has none gets an empty one."""
        for batch in in_batches(self.places):
            found = iter(self.entries.take(list(chain.from_iterable(batch))))
            yield [list(islice(found, len(places))) or [_SILENCE] for places in batch]


def read_side(
    source: Source,
    role: Role,
    stated: TranscriptFormat | None,
    column: str | None,
    encoding: str,
    references: Transcripts | None = None,
) -> Transcripts:
    """Read references, or the hypotheses for them.

    One stated format serves both files, so a file that plainly has another is read as that.
    """

    def choose(guess: TranscriptFormat | None) -> TranscriptFormat | None:
        if guess not in (None, "text", "kaldi"):
            return "csv" if (stated, guess) == ("csv", "tsv") else guess
        if role == "reference" and stated in ("nbest", "ctm"):
            return "kaldi"
        if stated:
            return guess if guess == "kaldi" or (guess and stated == "jsonl") else stated
        return (guess or "text") if references else guess

    is_forced = stated in ("text", "kaldi") or (stated == "nbest" and role == "hypothesis")
    layout = stated if is_forced else None
    found = read_transcripts(
        source, layout, column=column, encoding=encoding, role=role, choose=choose
    )
    if references and references.has_ids and found.layout == "text" and stated != "text":
        # Ids such as `anna` show themselves only beside the references.
        lines = ((entry.line, entry.text) for entry in found.entries)
        ids = set(references.utterances)
        fits = [
            entry.name in ids or stem_of(entry.name) in ids
            for entry in kaldi_utterances(lines, found.origin)
        ]
        if 2 * sum(fits) > len(fits):
            lines = ((entry.line, entry.text) for entry in found.entries)
            return Transcripts.of(kaldi_utterances(lines, found.origin), "kaldi", found.origin)
    return found


def scored(references: Transcripts) -> Transcripts:
    """The references, without the stretches that an stm file leaves out."""
    if references.layout not in _TIMED:
        return references
    kept = (entry for entry in references.entries if not is_ignored(entry))
    return references.with_entries(kept)


def pair(references: Transcripts, names: Sequence[str], hypotheses: Transcripts) -> Paired:
    """The hypotheses of the references that are `scored`, which have these `names`."""
    if not (references.has_ids and hypotheses.has_ids):
        return Paired(hypotheses.entries, _by_line(references, hypotheses), 0)
    if hypotheses.layout == "ctm" and references.layout in _TIMED:
        hypotheses = _cut_by_time(references, hypotheses)
    if hypotheses.layout == "nbest":
        lists = hypotheses.ranked()
    else:
        lists = {name: (place,) for place, name in enumerate(hypotheses.utterances)}
    if lists.keys().isdisjoint(names):
        lists, names = _by_stem(lists, names)
    missing = [name for name in names if name not in lists]
    if len(missing) == len(names):
        found = f" (its first is {next(iter(lists))!r:.60})" if lists else ""
        raise InputError(
            f"has none of the ids of {name_of(references.origin)}, such as {missing[0]!r:.60}"
            f"{found}; n-best lists need --format nbest, and files without ids --format text",
            hypotheses.origin,
        )
    if missing:
        log.warning(
            f"{name_of(hypotheses.origin)}: utterances with no hypothesis, scored as all deleted: "
            f"{len(missing):,}, such as {missing[0]}"
        )
    places = [lists.pop(name, ()) for name in names]
    if extra := lists and lists.keys() - references.utterances:
        log.warning(
            f"{name_of(hypotheses.origin)}: utterances with no reference, not scored: "
            f"{len(extra):,}, such as {min(extra)}"
        )
    return Paired(hypotheses.entries, places, len(missing))


def _by_stem(
    lists: dict[str, Sequence[int]], names: Sequence[str]
) -> tuple[dict[str, Sequence[int]], Sequence[str]]:
    """Let `clips/a.wav` match `a`, unless that makes two ids one."""
    by_stem = {stem_of(name): listed for name, listed in lists.items()}
    stems = list(map(stem_of, names))
    is_safe = len(by_stem) == len(lists) and len(set(stems)) == len(names)
    return (by_stem, stems) if is_safe else (lists, names)


def _by_line(references: Transcripts, hypotheses: Transcripts) -> Iterator[Sequence[int]]:
    for ours, theirs in ((references, hypotheses), (hypotheses, references)):
        # A record's id cannot have been a word that was mistaken for one.
        if ours.has_ids and ours.layout not in _RECORDS:
            raise InputError(
                f"has ids and {name_of(theirs.origin)} has none; give ids in both, or add "
                "--format text if these are words",
                ours.origin,
            )
    said, heard = references.entries, hypotheses.entries
    # Only blank lines at the end of either file may lack a partner.
    if any(entry.text.strip() for entry in (*said[len(heard) :], *heard[len(said) :])):
        raise InputError(
            f"has {len(heard):,} lines and {name_of(references.origin)} has {len(said):,}; "
            "give one hypothesis for each reference, or ids with --format kaldi or nbest",
            hypotheses.origin,
        )
    return ((place,) if place < len(heard) else () for place in range(len(said)))


def _cut_by_time(references: Transcripts, hypotheses: Transcripts) -> Transcripts:
    """Give each word to the first segment that ends after its middle, as sclite does."""
    recordings: defaultdict[str, dict[str, list[tuple[float, float, str]]]] = defaultdict(dict)
    for entry in references.entries:
        if span := entry.span:
            segments = recordings[span.recording].setdefault(span.channel.upper(), [])
            segments.append((span.start, span.end, entry.name))
    cut: dict[str, Utterance] = {}
    for entry in hypotheses.entries:
        assert entry.span and entry.timed
        channels = recordings[entry.span.recording]
        segments = channels.get(entry.span.channel.upper(), [])
        if len(channels) == 1 and entry.name == entry.span.recording:
            [segments] = channels.values()  # Tools call the only channel 0, 1 or A.
        if not segments:
            cut[entry.name] = entry
            continue
        segments.sort(key=lambda segment: segment[0])
        ends = list(accumulate((end for _, end, _ in segments), max))
        tokens: list[list[str]] = [[] for _ in segments]
        for token, start, end in zip(*entry.timed, strict=True):
            tokens[min(bisect_right(ends, (start + end) / 2), len(ends) - 1)].append(token)
        for (*_, name), heard in zip(segments, tokens, strict=True):
            piece = Utterance(name, " ".join(heard), entry.line)
            cut[name] = with_first_reading(piece, hypotheses.origin)
    return hypotheses.with_entries(cut.values())
