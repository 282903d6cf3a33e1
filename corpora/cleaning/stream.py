"""Cleaning a text of any size, passage by passage, on all cores."""

from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, compress, islice

import numpy as np

from corpora.cleaning.causes import Cause, Tally
from corpora.cleaning.passage import Cleaning, CleanPassage, PassageCleaner
from corpora.cleaning.repeats import SeenKeys
from corpora.cleaning.steps.markup import ends_inside_markup
from corpora.reading.formats.sentences import TextFormat, read_text
from corpora.reading.in_memory import Source
from corpora.support.cores.interrupts import ignore_interrupts, interrupts_held
from corpora.support.cores.parallel import worker_count
from corpora.support.progress import progress

_PASSAGE_CHARACTERS = 1 << 17
_LONGEST_MARKUP = 1 << 20
_PASSAGES_WITHOUT_WORKERS = 12
"""A shorter text is done before other processes have started."""
_QUEUED_PASSAGES, _HELD_PASSAGES = 3, 8
"""For each process: how many wait to be cleaned, and how many in all wait for their turn."""
_IDLE_SECONDS = 10
"""Workers leave after so long without work, so none outlives a killed run for long."""

_worker_cleaner: PassageCleaner


def clean_text(
    sources: Iterable[Source], text_format: TextFormat, cleaning: Cleaning, tally: Tally
) -> Iterator[str]:
    """Stream the spoken sentences as blocks of whole lines, and count into `tally`."""
    passages = clean_passages(passages_of(sources, text_format), text_format, cleaning)
    return without_repeats(passages, cleaning, tally)


def without_repeats(
    passages: Iterable[CleanPassage], cleaning: Cleaning, tally: Tally
) -> Iterator[str]:
    """The one part of cleaning that must see the whole text, in order."""
    seen = SeenKeys()
    tally.add(Tally(notes=PassageCleaner(cleaning).notes()))
    with progress("Cleaning") as bar:
        for passage in passages:
            kept = np.ones(len(passage.keys), bool)
            if not cleaning.keep_repeats:
                kept = ~seen.repeats(passage.keys)
            for row in np.flatnonzero(~kept).tolist():
                cause = Cause.BOILERPLATE if passage.is_heading[row] else Cause.REPEAT
                passage.tally.count(cause, passage.sentences[row], words=int(passage.lengths[row]))
            text = "".join([sentence + "\n" for sentence in compress(passage.sentences, kept)])
            tally.add(passage.tally)
            tally.count_output(text)
            bar.advance(status=f"{tally.words_in:,} words")
            yield text


def passages_of(sources: Iterable[Source], text_format: TextFormat) -> Iterator[str]:
    """The raw text in pieces that can be cleaned apart."""
    return (passage for source in sources for passage in _passages(source, text_format))


def _passages(source: Source, text_format: TextFormat) -> Iterator[str]:
    """Whole lines, cut outside markup and, if there is one near, at the end of a sentence."""
    pending = ""
    for block in read_text(source, text_format):
        pending, start, size = pending + block.text, 0, _PASSAGE_CHARACTERS
        while len(pending) - start > size + _PASSAGE_CHARACTERS // 8:
            after = start + size
            stop = pending.find(".\n", after, after + _PASSAGE_CHARACTERS // 8)
            end = pending.index("\n", max(after, stop)) + 1
            if size < _LONGEST_MARKUP and ends_inside_markup(pending[start:end]):
                size *= 2
                continue
            yield pending[start:end]
            start, size = end, _PASSAGE_CHARACTERS
        pending = pending[start:]
    if pending:
        yield pending


def clean_passages(
    passages: Iterator[str], text_format: TextFormat, cleaning: Cleaning
) -> Iterator[CleanPassage]:
    """Clean each passage, in order."""
    cleaner, may_be_wrapped = PassageCleaner(cleaning), text_format.format in (None, "text")
    first = list(islice(passages, _PASSAGES_WITHOUT_WORKERS))
    passages, workers = chain(first, passages), worker_count()
    if workers == 1 or sum(map(len, first)) < _PASSAGES_WITHOUT_WORKERS * _PASSAGE_CHARACTERS // 2:
        yield from (cleaner.clean(passage, may_be_wrapped) for passage in passages)
        return
    # Regular expressions hold the interpreter's lock, so threads would not help. Unlike the
    # standard library's processes, loky's do not run the caller's script again.
    from loky import ProcessPoolExecutor

    pending: deque[Future[CleanPassage]] = deque()
    with ProcessPoolExecutor(
        workers - 1, timeout=_IDLE_SECONDS, initializer=_start_worker, initargs=(cleaning,)
    ) as pool:
        for passage in passages:
            if sum(not future.done() for future in pending) < _QUEUED_PASSAGES * (workers - 1):
                with interrupts_held():
                    pending.append(pool.submit(_clean_in_worker, passage, may_be_wrapped))
            else:
                # This process is a worker too, and the only one while the others start.
                pending.append(Future())
                pending[-1].set_result(cleaner.clean(passage, may_be_wrapped))
            while pending and (pending[0].done() or len(pending) > _HELD_PASSAGES * workers):
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def _start_worker(cleaning: Cleaning) -> None:
    global _worker_cleaner
    ignore_interrupts()
    _worker_cleaner = PassageCleaner(cleaning)


def _clean_in_worker(passage: str, may_be_wrapped: bool) -> CleanPassage:
    return _worker_cleaner.clean(passage, may_be_wrapped)
