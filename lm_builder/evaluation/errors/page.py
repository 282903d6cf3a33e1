"""The error analysis as one page that works offline."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from corpora.support.files import write_text
from lm_builder.evaluation.error_rates import ErrorRates
from lm_builder.evaluation.errors.analysis import ErrorAnalysis
from lm_builder.evaluation.errors.kinds import Mistake
from lm_builder.evaluation.errors.printing import KIND_TITLES, difference_text, percent
from lm_builder.report.templates import render

MOST_WORDS = 60_000
"""The utterances with the most errors are shown, up to about this many words."""
_CONFUSIONS = 20


class _Shown(NamedTuple):
    place: int
    name: str
    speaker: str
    words: int
    errors: list[int]
    alignments: list[list[Mistake | str]]
    kinds: list[str]


def write_error_report(
    rates: ErrorRates, path: Path, reference: str, titles: Sequence[str]
) -> None:
    """Write the page. `titles` name the system and, if there is one, the second system."""
    systems = [rates.analysis, *([rates.against.analysis] if rates.against else [])]
    errors = np.array([system.counts[:, 1:].sum(axis=1) for system in systems])
    worst = errors.max(axis=0)
    wrong = np.argsort(-worst, kind="stable")[: np.count_nonzero(worst)]
    columns = np.cumsum((rates.analysis.counts[:, 0] + worst)[wrong])
    shown = wrong[: np.searchsorted(columns, MOST_WORDS) + 1].tolist()
    page = render(
        Path(__file__).with_name("page.html"),
        {"percent": percent},
        rates=rates,
        reference=Path(reference).name,
        titles=_short_titles(titles),
        systems=systems,
        difference=difference_text(rates.against) if rates.against else None,
        kind_titles=KIND_TITLES,
        kinds=[system.by_kind() for system in systems],
        speakers=[system.by_speaker() for system in systems],
        confusions=[system.confusions(_CONFUSIONS) for system in systems],
        utterances=[_shown(systems, place, errors[:, place].tolist()) for place in shown],
        wrong_utterances=len(wrong),
    )
    write_text(path, page)


def _short_titles(titles: Sequence[str]) -> list[str]:
    """As much of the end of each path as tells the systems apart. A page gets passed on."""
    paths = [Path(title).parts for title in titles]
    for length in range(1, max(map(len, paths)) + 1):
        if len({parts[-length:] for parts in paths}) == len(paths):
            return [str(Path(*parts[-length:])) for parts in paths]
    return ["the first system", "the second system"]


def _shown(systems: list[ErrorAnalysis], place: int, errors: list[int]) -> _Shown:
    first = systems[0]
    alignments = [system.pieces(place) for system in systems]
    kinds: set[str] = set()
    for piece in chain.from_iterable(alignments):
        if isinstance(piece, Mistake):
            said, heard = (side.split() for side in piece.words)
            kinds.add(piece.kind)
            kinds.update("oov" for word in said if first.is_oov(word))
            kinds.update("made_up" for word in heard if first.is_made_up(word))
    speaker = first.speakers[place] if first.speakers else ""
    words = len(first.references[place])
    return _Shown(place, first.names[place], speaker, words, errors, alignments, sorted(kinds))
