"""Reading raw text through the cleaner, for `clean`, `adapt` and recipes."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path

from corpora.cleaning.causes import Tally, describe_cleaning
from corpora.cleaning.passage import Cleaning
from corpora.cleaning.steps.abbreviations import read_abbreviations
from corpora.cleaning.stream import clean_text
from corpora.corpus import Corpus, normalize_blocks
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.in_memory import PathOrLines, Source, as_source
from corpora.reading.lines import TextBlock
from corpora.support.errors import InputError
from corpora.support.paths import expand_paths
from lm_builder.recognition.acoustic.tokens import AcousticTokens, read_tokens


def sources_of(text: PathOrLines, name: str = "text") -> Sequence[Source]:
    """The files of a path, a glob or a list of `Path`s; or else the lines in memory."""
    paths = named_paths(text)
    return expand_paths(paths) if paths else [as_source(text, name)]


def named_paths(text: PathOrLines | None) -> list[Path]:
    """The files, folders and globs as they were given; none for lines in memory."""
    if isinstance(text, list | tuple):
        return list(map(Path, text)) if all(isinstance(t, os.PathLike) for t in text) else []
    source = None if text is None else as_source(text)
    return [source] if isinstance(source, Path) else []


def cleaning_for(
    normalizer: Normalizer,
    tokens: Path | str | AcousticTokens | None = None,
    abbreviations: PathOrLines | None = None,
    **switches: bool,
) -> Cleaning:
    """Read the files that cleaning needs. The switches are those of `Cleaning`."""
    if tokens is not None and not isinstance(tokens, AcousticTokens):
        tokens = read_tokens(tokens)
    if isinstance(abbreviations, Mapping):
        abbreviations = [f"{written}\t{spoken}" for written, spoken in abbreviations.items()]
    own = (
        {}
        if abbreviations is None
        else read_abbreviations(as_source(abbreviations, "abbreviations"))
    )
    return Cleaning(normalizer, tokens.characters if tokens else None, own, **switches)


def read_raw(
    sources: Sequence[Source], text_format: TextFormat, cleaning: Cleaning
) -> tuple[Corpus, Tally]:
    """The cleaned words of some files, of which at least one must be left."""
    tally = Tally()
    blocks = clean_text(sources, text_format, cleaning, tally)
    corpus = normalize_blocks(
        (TextBlock(block, sources[0], 1) for block in blocks if block), cleaning.normalizer
    )
    check_words_are_left(tally, sources)
    return corpus, tally


def check_words_are_left(tally: Tally, sources: Sequence[object]) -> None:
    """Refuse files of which cleaning kept nothing."""
    if not tally.words_out:
        causes = "\n".join(describe_cleaning(tally.as_dict()))
        raise InputError(
            f"cleaning left no word; check the text, the language and the tokens.\n{causes}",
            ", ".join(map(str, sources)),
        )
