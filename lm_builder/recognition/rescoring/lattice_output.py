"""Writing rescored lattices as CTM, as a Kaldi archive or as HTK SLF."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote

from corpora.support.errors import InputError
from corpora.support.files import STANDARD_STREAM, atomic_folder, open_output, write_text
from corpora.support.progress import log
from lm_builder.recognition.rescoring.scored_lattice import ScoredLattice
from lm_builder.recognition.rescoring.spelling import is_unspoken
from lm_builder.recognition.transcripts.lattices.kaldi import kaldi_text
from lm_builder.recognition.transcripts.lattices.lattice import END, Lattices
from lm_builder.recognition.transcripts.lattices.slf import slf_text
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import WORD_START, WORD_TAG

Writer = Callable[[ScoredLattice, Weights], None]

OUTPUT_FORMATS = ("text", "nbest", "ctm", "kaldi", "slf")
LIST_FILE = "lattices.list"


def check_output_format(output_format: str) -> None:
    """Refuse a name that is no format."""
    if output_format not in OUTPUT_FORMATS:
        choices = ", ".join(OUTPUT_FORMATS)
        raise InputError(f"unknown output format {output_format!r:.40}; choose from {choices}")


def check_times(read: Lattices) -> None:
    """Refuse lattices whose arcs do not show when their words were said."""
    silent = [is_unspoken(symbol) or symbol in (WORD_TAG, WORD_START) for symbol in read.symbols]
    for lattice in read.lattices:
        labels, seconds = lattice.arcs.labels, lattice.arcs.seconds
        # Until Kaldi aligns a lattice, some words have no frames, and final states have some.
        instant = not all(silent[label] for label in labels[seconds <= 0].tolist())
        if instant and not lattice.arcs.alignments.any():
            instant = not seconds.any()  # PocketSphinx gives the last word no end.
        if instant or seconds[labels == END].any():
            raise InputError(
                f"the lattice {lattice.name!r:.60} does not give its words' times; for CTM, give "
                "SLF with `t=`, or pass Kaldi's lattices through `lattice-align-words-lexicon`",
                read.origin,
            )


@contextmanager
def lattice_writer(
    read: Lattices, output: Path, output_format: str, scale: float
) -> Iterator[Writer]:
    """Takes the lattices one by one. The output appears when all are written."""
    if output_format != "ctm":
        log.info(f"Search these lattices with an LM scale of {scale:g} and no word penalty.")
    numbered = [str(read.numbers.get(symbol, symbol)) for symbol in read.symbols]
    if output_format == "kaldi" and read.numbers:
        numbered[0] = "0"

    def text_of(lattice: ScoredLattice, weights: Weights) -> str:
        if output_format == "kaldi":
            return kaldi_text(lattice.as_lattice(weights, scale), numbered)
        if output_format == "slf":
            return slf_text(lattice.as_lattice(weights, scale), read.symbols, scale)
        return "".join(
            f"{lattice.source.name} 1 {start:.3f} {end - start:.3f} {word} {confidence:.3f}\n"
            for word, start, end, confidence in lattice.timed_words(weights)
        )

    if output_format == "slf" and output != STANDARD_STREAM:
        names = {name: f"{quote(name, safe='')}.slf" for name in read.places}
        with atomic_folder(output, LIST_FILE) as folder:
            write_text(folder / LIST_FILE, "".join(f"{output / name}\n" for name in names.values()))
            yield lambda one, own: write_text(folder / names[one.source.name], text_of(one, own))
    else:
        with open_output(output) as stream:
            yield lambda one, own: stream.writelines([text_of(one, own).encode()])
