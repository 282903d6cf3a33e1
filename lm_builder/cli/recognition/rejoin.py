"""`lm-builder rejoin`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM, check_output, open_output, write_text
from corpora.support.progress import log
from lm_builder.cli.options import MarkerOption, MarkingOption, TextArgument, marking_of, new_app
from segmentation.units.marking import Marking

app = new_app()


@app.command()
def rejoin(
    file: TextArgument = STANDARD_STREAM,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    layout: Annotated[
        Literal["text", "kaldi", "nbest", "ctm"],
        typer.Option("--format", help="The file's layout."),
    ] = "text",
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
    from lm_builder.recognition.transcripts.ctm import rejoin_ctm
    from lm_builder.recognition.transcripts.rejoin import Rejoiner, rejoin_lines

    if merge and layout != "nbest":
        raise InputError("--merge merges the hypotheses of n-best lists; add --format nbest")
    if unknown_words and not vocabulary:
        raise InputError("--unknown-words needs the known ones; add --vocabulary FILE")
    if unknown_words:
        check_output(unknown_words, [file, *(vocabulary or ())])
    if vocabulary:
        from lm_builder.evaluation import known_words

        known = known_words.read_known_words(vocabulary)
    rejoiner = Rejoiner(marking_of(marking, marker) or Marking())
    if layout == "ctm":
        blocks = rejoin_ctm(file, rejoiner)
    else:
        blocks = rejoin_lines(file, rejoiner, layout, merge)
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
