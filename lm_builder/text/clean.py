"""`clean`: raw text to one spoken sentence on each line."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.cleaning.causes import Tally, describe_cleaning
from corpora.cleaning.selection import select_from_stream
from corpora.cleaning.stream import clean_text
from corpora.normalize import Normalizer
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.in_memory import PathOrLines
from corpora.support.errors import InputError
from corpora.support.files import open_output, write_json
from corpora.support.outputs import check_output_file
from corpora.support.progress import log
from corpora.support.settings import parse_settings
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.text.raw_text import cleaning_for, named_paths, read_raw, sources_of


@dataclass(frozen=True)
class Cleaned:
    """What `clean` gives."""

    sentences: list[str]
    """Empty if they were written to `output`."""
    report: dict[str, Any]
    """What was changed and dropped, by cause."""


def clean(
    text: PathOrLines,
    output: Path | str | None = None,
    *,
    language: str,
    tokens: Path | str | AcousticTokens | None = None,
    abbreviations: PathOrLines | None = None,
    like: PathOrLines | None = None,
    keep: float | None = None,
    report: Path | str | None = None,
    spell_numbers: bool = True,
    keep_repeats: bool = False,
    keep_other_languages: bool = False,
    normalize: Mapping[str, Any] | None = None,
    **text_format: Any,
) -> Cleaned:
    """Clean a file, a folder, a glob, a list of `Path`s or a list of lines.

    With `like`, a plain in-domain text, only the share `keep` of the sentences most like it stays.
    `normalize` changes the normaliser. Further keywords are `format`, `column` and `encoding`.
    """
    if (like is None) != (keep is None):
        raise InputError("--like and --keep go together; give an in-domain text and a share")
    if keep is not None and not 0 < keep <= 1:
        raise InputError(f"--keep is {keep}; give a share above 0 and up to 1, such as 0.25")
    layout = parse_settings(TextFormat, text_format)
    sources, in_domain = sources_of(text), [] if like is None else sources_of(like, "like")
    inputs: list[object] = [*named_paths(text), *named_paths(like), *sources, *in_domain]
    inputs += [abbreviations, getattr(tokens, "path", tokens)]
    check_output_file(output, inputs)
    check_output_file(report, inputs if str(output) == "-" else [*inputs, output])
    cleaning = cleaning_for(
        parse_settings(Normalizer, {"language": language, **(normalize or {})}),
        tokens,
        abbreviations,
        spell_numbers=spell_numbers,
        keep_repeats=keep_repeats,
        keep_other_languages=keep_other_languages,
    )
    tally, sentences = Tally(), []
    blocks = clean_text(sources, layout, cleaning, tally)
    if keep is not None:
        domain = read_raw(in_domain, TextFormat(), cleaning)[0].sentences
        blocks = select_from_stream(blocks, domain, keep, tally)
    if output is None:
        sentences = [sentence for block in blocks for sentence in block.split("\n")[:-1]]
    else:
        with open_output(Path(output)) as stream:
            stream.writelines(block.encode() for block in blocks)
    counts = tally.as_dict()
    if report is not None:
        write_json(Path(report), counts)
    log.info("\n".join(describe_cleaning(counts)))
    return Cleaned(sentences, counts)
