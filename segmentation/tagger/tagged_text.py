"""Tagged sentences, from CoNLL-U or from lines of `word/TAG`."""

from collections.abc import Iterator, Sequence
from itertools import chain

from corpora.reading.formats.conllu import ConlluSentence, parse_conllu
from corpora.reading.formats.mistaken import is_conllu
from corpora.reading.in_memory import PathOrLines, Source, as_source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

TaggedSentence = Sequence[tuple[str, str]]
"""Pairs of a word and its tag."""


def read_tagged(
    path: PathOrLines, column: str = "UPOS", encoding: str = "utf-8"
) -> list[TaggedSentence]:
    """All sentences of a file, or of its lines. `column` holds the tags if it is CoNLL-U."""
    source = as_source(path)
    lines = read_lines(source, encoding)
    top = _through_first_words(lines)
    filled = [line.strip() for _, line in top if line.strip()]
    if filled and is_conllu(filled):
        sentences = (
            _from_conllu(found, column) for found in parse_conllu(chain(top, lines), source)
        )
    else:
        sentences = (_from_pairs(line, source, number) for number, line in chain(top, lines))
    if tagged := list(filter(None, sentences)):
        return tagged
    raise InputError("is empty; give CoNLL-U, or sentences such as `A/DET ház/NOUN`", source)


def _through_first_words(lines: Iterator[tuple[int, str]]) -> list[tuple[int, str]]:
    top = []
    for number, line in lines:
        top.append((number, line))
        if line.strip() and not line.startswith("#"):
            break
    return top


def _from_conllu(sentence: ConlluSentence, column: str) -> TaggedSentence:
    pairs = []
    for (number, word), (_, tag) in zip(
        sentence.words("FORM"), sentence.words(column), strict=True
    ):
        if tag in ("", "_"):
            raise InputError(
                f"{word!r:.60} has no tag in the column {column.upper()}; fill it in, or name "
                "another `column`",
                sentence.path,
                number,
            )
        pairs.append((word, tag))
    return pairs


def _from_pairs(line: str, path: Source, number: int) -> TaggedSentence:
    pairs = []
    for token in line.lstrip("\ufeff").split():
        word, _, tag = token.rpartition("/")
        if not (word and tag):
            raise InputError(
                f"{token!r:.60} is not word/TAG; give each word a tag after a slash, or give "
                "CoNLL-U",
                path,
                number,
            )
        pairs.append((word, tag))
    return pairs
