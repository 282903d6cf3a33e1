"""Writing strict ARPA."""

from pathlib import Path

from corpora.files import open_output
from corpora.reserved import UNKNOWN
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import parents_of


def write_arpa(model: NgramModel, path: Path, unknown: str | None = UNKNOWN) -> None:
    """Write a model with tabs and LF."""
    names = grams = [unknown or UNKNOWN, *model.units[1:]]
    with open_output(path) as stream:
        sizes = "".join(f"ngram {n}={len(level)}\n" for n, level in enumerate(model.levels, 1))
        stream.write(f"\\data\\\n{sizes}".encode())
        for order, level in enumerate(model.levels, 1):
            if order > 1:
                parents = parents_of(model.levels[order - 2].first_child).tolist()
                grams = [f"{grams[p]} {names[t]}" for p, t in zip(parents, level.tokens.tolist())]
            lines = [f"{p:.7f}\t{g}" for p, g in zip(level.log10_probability.tolist(), grams)]
            if order < model.order:
                lines = [f"{a}\t{b:.7f}" for a, b in zip(lines, level.log10_backoff.tolist())]
            stream.write("\n".join([f"\n\\{order}-grams:", *lines, ""]).encode())
        stream.write(b"\n\\end\\\n")
