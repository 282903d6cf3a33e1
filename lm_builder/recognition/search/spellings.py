"""The text that each acoustic token, or each sequence of them in a lexicon, stands for."""

import math
from collections.abc import Iterator
from enum import IntEnum
from pathlib import Path
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.support.progress import log
from corpora.tokens import Floats, Ids, offsets_of
from lm_builder.models.text_scorer.cuts import Bytes
from lm_builder.models.text_scorer.prefix_mass import Records
from lm_builder.models.text_scorer.prefix_tree import TOP, PrefixTree, highest_below, prefix_tree
from lm_builder.models.text_scorer.scorer import TextScorer
from lm_builder.ngram.trie import ABSENT
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import ListedSpeller
from segmentation.units.grammar import END, GAP
from segmentation.units.marking import WORD_START

ENTRY = np.dtype(
    [("start", "i4"), ("end", "i4"), ("gap", "i4"), ("place", "i4"), ("letters", "i4")]
)
"""Some letters, as a span of the text; whether a word ends before them; their `Place`;
and how many they are."""
GAP_ENTRY, END_ENTRY = 0, 1
"""Two entries that no token stands for: the end of a word, and of the sentence."""
_NO_FIRST_BYTES = GAP + END + bytes(range(0x80, 0xC0))
_MOST_UNSPELLED_SHARE = 0.5


class Place(IntEnum):
    """Where in a word an entry may stand."""

    ANYWHERE = 0
    FIRST = 1
    LATER = 2


class Spellings(NamedTuple):
    """Sequences of tokens and their texts, as the kernels take them."""

    tree: PrefixTree
    """Of the sequences. Its members are entries."""
    first_step: Ids
    """For each token, its node under the top of the tree."""
    most_letters: Ids
    """For each token, the most letters of an entry that it finishes."""
    look_ahead: Floats
    """For each node, a guess at the log probability of the entry that is being spelled."""
    entries: Records
    text: Bytes
    blank: int
    are_distinct: bool
    """Whether two ways to one text are two events, whose probabilities add."""


class _Entry(NamedTuple):
    tokens: tuple[int, ...]
    text: bytes
    place: Place = Place.ANYWHERE


def spellings_for(scorer: TextScorer, tokens: AcousticTokens, lexicon: Path | None) -> Spellings:
    """Join an acoustic model's tokens to the text that a model knows."""
    blank = tokens.require_blank()
    guesses = (
        _listed(scorer, tokens, lexicon) if lexicon else dict.fromkeys(_own(scorer, tokens), 0.0)
    )
    sequences = [(), (), *(entry.tokens for entry in guesses)]
    texts = [GAP, END, *(entry.text.lstrip(GAP) for entry in guesses)]
    entries, offsets = np.zeros(len(texts), ENTRY), offsets_of(list(map(len, texts)))
    entries["start"], entries["end"] = offsets[:-1], offsets[1:]
    entries["gap"] = [True, False, *(entry.text.startswith(GAP) for entry in guesses)]
    entries["place"][2:] = [entry.place for entry in guesses]
    entries["letters"] = [len(text.translate(None, _NO_FIRST_BYTES)) for text in texts]
    most_letters = np.zeros(len(tokens.symbols), np.int32)
    np.maximum.at(most_letters, [entry.tokens[-1] for entry in guesses], entries["letters"][2:])
    tree = prefix_tree(sequences)
    first_step = np.full(len(tokens.symbols), ABSENT, np.int32)
    children = np.arange(*tree.first_child[TOP : TOP + 2])
    first_step[tree.symbols[children]] = children
    look_ahead = highest_below(tree, np.array([0, 0, *guesses.values()], np.float64))
    text = np.frombuffer(bytearray(b"".join(texts)), np.uint8)
    return Spellings(
        tree, first_step, most_letters, look_ahead, entries, text, blank, lexicon is None
    )


def _own(scorer: TextScorer, tokens: AcousticTokens) -> Iterator[_Entry]:
    """Each token stands for its own letters, as the model writes them."""
    if not any(GAP in text for text in tokens.texts):
        raise InputError(
            f"no token parts words (|, <space>, a space or {WORD_START}); if these are phones, "
            "spell the morphs in a --lexicon",
            tokens.path,
        )
    writer = _LetterWriter(scorer, tokens)
    entries = [
        _Entry((token,), written)
        for token, text in enumerate(tokens.texts)
        if token != tokens.blank
        for written in writer.ways_to_write(text)
    ]
    yield from entries
    # An accent may be a token of its own.
    single = {entry.text.decode(errors="replace"): entry.tokens[0] for entry in entries}
    spelled = set("".join(single))
    for letter in sorted(scorer.letters):
        parts = normalize("NFD", letter)
        if parts != letter and all(part in single for part in parts):
            yield _Entry(tuple(single[part] for part in parts), letter.encode())
            spelled.add(letter)
    if "\ufffd" not in spelled:  # Tokens for single bytes spell any letter.
        _check_letters(scorer, spelled, tokens)


class _LetterWriter:
    """Writes a token's text in the model's letter case, and without what normalising removes."""

    def __init__(self, scorer: TextScorer, tokens: AcousticTokens):
        self._letters = scorer.letters | {" "}
        self._normalizer = scorer.normalizer or Normalizer()
        self._is_bare = scorer.normalizer is None
        characters = "".join(tokens.characters)
        self._has_one_case = characters.islower() or characters.isupper()

    def ways_to_write(self, token_text: bytes) -> list[bytes]:
        try:
            text = " ".join(f".{token_text.decode()}.".split())[1:-1]
        except UnicodeError:
            return [token_text.replace(END, GAP)]
        if not self._letters.issuperset(text):
            text = text if self._is_bare else self._folded(text)
            text = "".join(map(self._unless_punctuation, text))
        ways = [text]
        if self._has_one_case or not self._letters.issuperset(text):
            ways += [self._normalizer.lower(text), text.upper(), text.title()]
        known = [way for way in dict.fromkeys(ways) if self._letters.issuperset(way)]
        return [way.encode() for way in known or [self._normalizer.lower(text)]]

    def _folded(self, text: str) -> str:
        return " ".join(map(self._normalizer.fold, text.split(" ")))

    def _unless_punctuation(self, character: str) -> str:
        if character.isalnum() or character in self._letters:
            return character
        words = self._normalizer.words(f"a{character}a")
        return " " if len(words) > 1 else "" if words == ["aa"] else character


def _check_letters(scorer: TextScorer, spelled: set[str], tokens: AcousticTokens) -> None:
    """Refuse a model of another script: it could only make the recognizer worse."""
    if spelled >= scorer.letters:
        return
    grammar = scorer.grammar
    probability = np.exp(_unigrams(scorer)) * ~grammar.alone
    lost = np.array([not spelled.issuperset(text) for text in grammar.texts])
    if probability[lost].sum() > _MOST_UNSPELLED_SHARE * probability.sum():
        raise InputError(
            f"cannot spell most of the model's text: no token holds "
            f"{' '.join(sorted(scorer.letters - spelled)[-12:])}; check that the model and the "
            "acoustic model are for one language, or spell the morphs in a --lexicon",
            tokens.path,
        )


def _listed(scorer: TextScorer, tokens: AcousticTokens, lexicon: Path) -> dict[_Entry, float]:
    """Each spelling of each unit, with the unit's unigram log probability."""
    language = scorer.normalizer.language if scorer.normalizer else None
    speller = ListedSpeller(lexicon, Normalizer(language=language).lower, tokens)
    grammar, unigrams = scorer.grammar, _unigrams(scorer).tolist()
    silent = (token for token, text in enumerate(tokens.texts) if not text.strip())
    guesses = {
        _Entry((token,), tokens.texts[token]): 0.0 for token in silent if token != tokens.blank
    }
    # With no token between words, any first unit may begin a new one.
    opening = GAP if tokens.separator is None else b""
    missing = []
    for unit, text in enumerate(grammar.texts):
        if grammar.alone[unit] or not text:
            continue
        places = {Place.FIRST: opening} if grammar.may_start[unit] else {}
        if not (scorer.has_whole_words or grammar.marks_start[unit]):
            places[Place.LATER] = b""
        entries = [
            _Entry(tuple(map(tokens.written.__getitem__, symbols)), gap + text.encode(), place)
            for place, gap in places.items()
            for symbols in speller.spellings(grammar.units[unit], text, place == Place.FIRST)
        ]
        for entry in entries:
            guesses[entry] = max(unigrams[unit], guesses.get(entry, -math.inf))
        if not entries:
            missing.append(unit)
    if not any(entry.place == Place.FIRST for entry in guesses):
        raise InputError(f"spells no unit that can start a word; {speller.remedy}", lexicon)
    if missing:
        likeliest = sorted(missing, key=unigrams.__getitem__, reverse=True)[:8]
        log.warning(
            f"{lexicon} does not spell {len(missing):,} of the model's units "
            f"({' '.join(grammar.units[unit] for unit in likeliest)})."
        )
    return guesses


def _unigrams(scorer: TextScorer) -> Floats:
    log10 = scorer.ngram.trie.log10_probability[1 : 1 + len(scorer.grammar.units)]
    return math.log(10) * log10.astype(np.float64)
