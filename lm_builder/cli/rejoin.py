"""`lm-builder rejoin`."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from corpora.errors import InputError
from corpora.files import STANDARD_STREAM, open_output, write_text
from corpora.progress import log
from lm_builder.cli.options import MarkerOption, MarkingOption, TextArgument, marking_of, new_app
from segmentation.marking import Marking

app = new_app()


class Format(StrEnum):
    """The layouts of a recognizer's output."""

    TEXT = "text"
    KALDI = "kaldi"
    NBEST = "nbest"
    CTM = "ctm"


@app.command()
def rejoin(
    file: TextArgument = STANDARD_STREAM,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    layout: Annotated[Format, typer.Option("--format", help="The file's layout.")] = Format.TEXT,
    merge: Annotated[
        bool, typer.Option("--merge", help="Keep the first of n-best hypotheses with equal words.")
    ] = False,
    vocabulary: Annotated[
        list[Path] | None,
        typer.Option(help="List the words that this word list or text lacks; may be repeated."),
    ] = None,
    unknown_words: Annotated[
        Path | None, typer.Option(help="Write that list here, not to standard error.")
    ] = None,
) -> None:
    """Join marked units back into words. The marking is left unless named."""
    from lm_builder.decoding.ctm import rejoin_ctm
    from lm_builder.decoding.rejoin import Rejoiner, rejoin_lines

    if merge and layout != Format.NBEST:
        raise InputError("--merge merges the hypotheses of n-best lists; add --format nbest")
    if unknown_words and not vocabulary:
        raise InputError("--unknown-words needs the known ones; add --vocabulary FILE")
    if vocabulary:
        from lm_builder.decoding import known_words

        known = known_words.read_known_words(vocabulary)
    rejoiner = Rejoiner(marking_of(marking, marker) or Marking())
    if layout == Format.CTM:
        blocks = rejoin_ctm(file, rejoiner)
    else:
        blocks = rejoin_lines(file, rejoiner, layout.value, merge)
    with open_output(STANDARD_STREAM) as output:
        for block in blocks:
            output.write(block.encode())
            output.flush()
    rejoiner.report(file)
    if vocabulary:
        unknown = known_words.unknown_words(rejoiner.words, known)
        listing = "".join(f"{word}\t{count}\n" for word, count in unknown)
        log.info(f"distinct words in no word list: {len(unknown):,} of {len(rejoiner.words):,}")
        if unknown_words:
            write_text(unknown_words, listing)
        elif listing:
            log.info(listing[:-1])
