"""Words and phrases that a search should expect, whether or not the model's text held them."""

import math
from collections.abc import Iterable, Mapping
from pathlib import Path

from corpora.normalize import Normalizer
from corpora.reading.in_memory import as_source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

GivenHotwords = Path | Iterable[str] | Mapping[str, float] | None
"""A file's path, its lines, or a boost for each phrase."""

_MAX_BOOST = 100
_LIKELIEST, _SHARE_OF_ALL = 2e-3, 5e-3


def read_hotwords(given: GivenHotwords, normalizer: Normalizer | None) -> dict[str, float]:
    """Each phrase, normalised, with its boost in nats. A line may end with a tab and a boost."""
    if given is None:
        return {}
    if isinstance(given, Mapping):
        given = [f"{phrase}\t{boost}" for phrase, boost in given.items()]
    if isinstance(given, str) and not Path(given).is_file():
        raise InputError(f"hotwords are a list of phrases or a file, not the string {given!r:.60}")
    source = as_source(given, "hotwords")
    hotwords: dict[str, float] = {}
    for line, text in read_lines(source):
        phrase, _, written = text.strip().partition("\t")
        try:
            boost = float(written.replace(",", ".") or 0)
        except ValueError:
            boost = math.nan
        if not abs(boost) <= _MAX_BOOST:
            raise InputError(
                f"after the tab comes a boost within ±{_MAX_BOOST}, not {written!r:.60}",
                source,
                line,
            )
        if phrase := " ".join(normalizer.words(phrase) if normalizer else phrase.split()):
            hotwords[phrase] = max(boost, hotwords.get(phrase, boost))
    return hotwords


def hotword_log_probability(hotwords: int) -> float:
    """The log probability that each of so many hotwords has, beside what the model gives it.

    A long list shares a fixed mass, so that it cannot crowd out all other words.
    """
    return math.log(min(_LIKELIEST, _SHARE_OF_ALL / max(hotwords, 1)))
