"""Reading pronunciation lexicons: Kaldi's `lexicon.txt` and `lexiconp.txt`, and CMUdict's."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple
from unicodedata import normalize

from corpora.reading.in_memory import PathOrLines, Source, as_source
from corpora.reading.lines import read_lines, split_tokens
from corpora.support.errors import InputError

Phones = tuple[str, ...]
LexiconSource = PathOrLines | Mapping[str, Sequence[str | Sequence[str]]]
"""A file, its lines, or each word's pronunciations as strings or as lists of phones."""

_VARIANT_NUMBER = re.compile(r"(?<=.)\([0-9]+\)$")
# Whole numbers are left out, since phone sets such as X-SAMPA use them as phones.
_IS_FRACTION = re.compile(r"-?\d*[.,]\d+([eE][-+]?\d+)?|[01]\.|\d[eE]-\d+|nan|NaN|-?inf").fullmatch


class Listed(NamedTuple):
    """One line of a lexicon."""

    word: str
    phones: Phones
    probability: float
    """1 if the lexicon gives none."""
    line: int


def lexicon_lines(lexicon: LexiconSource) -> Source:
    """Any form of a lexicon as lines to read."""
    if isinstance(lexicon, Mapping):
        lexicon = [
            [word, phones] if isinstance(phones, str) else [word, *phones]
            for word, variants in lexicon.items()
            for phones in ([variants] if isinstance(variants, str) else variants)
        ]
    return as_source(lexicon, "the lexicon")


def read_lexicon(path: Source) -> list[Listed]:
    """All entries, in order. `word(2)` is another pronunciation of `word`."""
    rows = list(_rows(path))
    if not rows:
        raise InputError("the lexicon is empty; give lines of a word and its phones", path)
    weighted = [fields[2:] for _, fields in rows if _starts_with_number(fields[1:])]
    is_weighted, weighted_phones = 2 * len(weighted) > len(rows), set().union(*weighted)
    phones_used = {phone for _, fields in rows if "#" not in fields for phone in fields[1:]}
    misplaced = {phone for phone in phones_used if _IS_FRACTION(phone.strip('"'))}
    entries = []
    for line, fields in rows:
        if "#" in fields[:-1] and fields[fields.index("#") + 1] not in phones_used:
            fields = fields[: fields.index("#")]  # A comment, since no phone follows the sign.
            if not fields:
                continue
        word, *phones = fields
        probability = 1.0
        if (is_weighted and _starts_with_number(phones)) or (phones and _IS_FRACTION(phones[0])):
            probability = _probability(phones.pop(0), path, line)
            # Kaldi and the Montreal Forced Aligner may add probabilities of silence.
            while phones and _IS_FRACTION(phones[0]):
                del phones[0]
        elif is_weighted and len(phones) > 1 and phones[0] not in weighted_phones:
            raise InputError(
                f"most lines have a probability where this one has {phones[0]!r:.40}; give a "
                "number such as 1.0",
                path,
                line,
            )
        if not phones or not misplaced.isdisjoint(phones):
            raise InputError(
                "expected a word, perhaps a probability, and phones, parted by spaces or tabs, not "
                f"{' '.join(fields)!r:.60}",
                path,
                line,
            )
        entries.append(Listed(_VARIANT_NUMBER.sub("", word), tuple(phones), probability, line))
    return entries


def _starts_with_number(fields: Sequence[str]) -> bool:
    """Spreadsheets write 1.0 as 1."""
    return len(fields) > 1 and (fields[0] == "1" or bool(_IS_FRACTION(fields[0])))


def _rows(path: Source) -> Iterator[tuple[int, list[str]]]:
    for line, text in read_lines(path):
        if (fields := split_tokens(normalize("NFC", text))) and not text.startswith(";;;"):
            # A unit may hold any Unicode space, but a phone may not.
            yield line, [fields[0], *" ".join(fields[1:]).split()]


def _probability(field: str, path: Source, line: int) -> float:
    probability = float(field.replace(",", "."))
    if not 0 < probability <= 1:
        raise InputError(f"the probability is {field}; give one above 0 and at most 1", path, line)
    return probability
