"""The pronunciations of a model's units, learned from a lexicon of words."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple

from corpora.reading.in_memory import Source
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.outputs import check_outputs
from corpora.support.progress import log
from lm_builder.models.model import Model
from lm_builder.recognition.pronunciations.alignment import align
from lm_builder.recognition.pronunciations.analogy import Analogy
from lm_builder.recognition.pronunciations.lexicon_file import LexiconSource, Phones, lexicon_lines
from lm_builder.recognition.pronunciations.word_lexicon import CutEntry, cut_lexicon

MIN_PROBABILITY = 0.01
# Words outside the lexicon resemble its rare words, so each word also gets an equal say.
_SHARE_BY_WORD_COUNT = 0.3
_FREQUENT_WORD = 1e-5
_MAX_UNPARTED_SHARE = 0.5

Variants = dict[Phones, float]


class MissedWord(NamedTuple):
    """A pronunciation of a word that its units cannot rebuild."""

    word: str
    phones: Phones
    units: tuple[str, ...]
    cause: str


@dataclass(frozen=True)
class Pronunciations:
    """What `pronounce` gives."""

    units: dict[str, Variants]
    """The probability of each pronunciation of each unit, likeliest first."""
    guessed: list[str]
    """The units that are in no word of the lexicon, pronounced by analogy with their letters."""
    unpronounced: list[str]
    """The units with a letter that the lexicon lacks, or with only letters that never sound."""
    missed: list[MissedWord]
    """The entries of the word lexicon that cannot be rebuilt, the commonest words first."""
    entries: int
    """The number of pronunciations in the word lexicon."""
    missed_share_of_speech: float
    """The missed entries' share of running words, as the model estimates it."""

    def rebuilds(self, units: Sequence[str], phones: Sequence[str]) -> bool:
        """Whether some choice among the units' pronunciations gives exactly these phones."""
        return _rebuilds(self.units, units, tuple(phones))


def pronounce(
    model: Model,
    lexicon: LexiconSource,
    output: Path | str | None = None,
    *,
    missed: Path | str | None = None,
    min_probability: float = MIN_PROBABILITY,
) -> Pronunciations:
    """Learn each unit's pronunciations from a lexicon of words.

    `output` gets them in the layout of Kaldi's `lexiconp.txt`, and `missed` gets a table of the
    words that they cannot rebuild. A pronunciation below `min_probability` is dropped, unless it
    is the unit's best or a frequent word needs it.
    """
    check_outputs([output, missed], [model.path, *model.other_paths, lexicon])
    if not 0 <= min_probability <= 1:
        raise InputError(f"the least probability is {min_probability}; give one from 0 to 1")
    source = lexicon_lines(lexicon)
    entries = cut_lexicon(model, source)
    morphs = {unit: model.marking.parse(unit).text for unit in model.units}
    morphs = {unit: text for unit, text in morphs.items() if not model.marking.stands_alone(unit)}
    usable = [entry for entry in entries if 0 < len(entry.units) <= len(entry.phones)]
    _check_fit(entries, usable, source)
    spoken = [entry.phones for entry in usable]
    phones_before = align([[morphs[unit] for unit in entry.units] for entry in usable], spoken)

    total = sum(entry.weight for entry in entries)
    evidence: defaultdict[str, defaultdict[Phones, list[float]]]
    evidence = defaultdict(lambda: defaultdict(list))
    for entry, before in zip(usable, phones_before, strict=True):
        cuts = pairwise(accumulate((len(morphs[unit]) for unit in entry.units), initial=0))
        for unit, (start, end) in zip(entry.units, cuts, strict=True):
            evidence[unit][entry.phones[before[start] : before[end]]].append(entry.weight / total)
    variants = {unit: _variants(weights, min_probability) for unit, weights in evidence.items()}

    analogy = Analogy([entry.word for entry in usable], spoken, phones_before)
    guesses = {
        unit: analogy.guess(text) for unit, text in morphs.items() if text and unit not in variants
    }
    variants |= {unit: {phones: 1.0} for unit, phones in guesses.items() if phones}
    lost = [entry for entry in entries if not _rebuilds(variants, entry.units, entry.phones)]
    lost.sort(key=lambda entry: -entry.weight)
    found = Pronunciations(
        units=dict(sorted(variants.items())),
        guessed=[unit for unit, phones in guesses.items() if phones],
        unpronounced=[unit for unit, phones in guesses.items() if not phones],
        missed=[MissedWord(entry.word, entry.phones, entry.units, _cause(entry)) for entry in lost],
        entries=len(entries),
        missed_share_of_speech=sum(entry.weight for entry in lost) / total,
    )
    _tell(found)
    for path, lines in ((output, _lexicon_lines(found)), (missed, _missed_lines(found))):
        if path is not None:
            write_text(Path(path), "".join(lines))
    return found


def _check_fit(entries: list[CutEntry], usable: list[CutEntry], path: Source) -> None:
    spelled = [entry for entry in entries if entry.units]
    if not spelled:
        raise InputError(
            f"the model can spell none of the lexicon's words, such as {entries[0].word!r:.40}; "
            "give a lexicon in the model's script and letter case",
            path,
        )
    unparted = sum(len(entry.phones) == 1 and len(entry.word) > 3 for entry in spelled)
    if not usable or unparted > _MAX_UNPARTED_SHARE * len(spelled):
        entry = min(spelled, key=lambda entry: len(entry.phones) - len(entry.word))
        raise InputError(
            f"the words have too few phones, as {entry.word!r:.40} has "
            f"{' '.join(entry.phones)!r:.60}; part the phones by spaces",
            path,
        )


def _variants(weights: Mapping[Phones, list[float]], min_probability: float) -> Variants:
    """A unit's pronunciations, from the weights of the words that have each."""
    mass, words = sum(map(sum, weights.values())), sum(map(len, weights.values()))
    shares = {
        phones: (1 - _SHARE_BY_WORD_COUNT) * sum(listed) / mass
        + _SHARE_BY_WORD_COUNT * len(listed) / words
        for phones, listed in weights.items()
    }
    ranked = sorted(shares, key=lambda phones: (-shares[phones], phones))
    kept = ranked[:1] + [
        phones
        for phones in ranked[1:]
        if shares[phones] >= min_probability or max(weights[phones]) >= _FREQUENT_WORD
    ]
    total = sum(shares[phones] for phones in kept)
    return {phones: shares[phones] / total for phones in kept}


def _rebuilds(variants: Mapping[str, Variants], units: Sequence[str], phones: Phones) -> bool:
    ends = {0}
    for unit in units:
        ends = {
            start + len(variant)
            for start in ends
            for variant in variants.get(unit, ())
            if phones[start : start + len(variant)] == variant
        }
    return len(phones) in ends


def _cause(entry: CutEntry) -> str:
    if not entry.units:
        return "not in the model"
    return "more units than phones" if len(entry.units) > len(entry.phones) else "rare variant"


def _tell(found: Pronunciations) -> None:
    log.info(
        f"{sum(map(len, found.units.values())):,} pronunciations of {len(found.units):,} units; "
        f"{len(found.guessed):,} units are in no word of the lexicon, and were guessed."
    )
    if found.unpronounced:
        log.warning(
            "Units left out, since the lexicon gives their letters no sound: "
            f"{len(found.unpronounced):,} ({' '.join(found.unpronounced[:8])})"
        )
    examples = f" ({' '.join(entry.word for entry in found.missed[:8])})" if found.missed else ""
    log.info(
        f"The units cannot rebuild {len(found.missed):,} of {found.entries:,} entries, about "
        f"{found.missed_share_of_speech:.2%} of running words{examples}."
    )


def _lexicon_lines(found: Pronunciations) -> Iterator[str]:
    for unit, variants in found.units.items():
        for phones, probability in variants.items():
            yield f"{unit}\t{max(probability, 1e-6):.6f}\t{' '.join(phones)}\n"


def _missed_lines(found: Pronunciations) -> Iterator[str]:
    yield "word\tphones\tunits\tcause\n"
    for word, phones, units, cause in found.missed:
        yield f"{word}\t{' '.join(phones)}\t{' '.join(units)}\t{cause}\n"
