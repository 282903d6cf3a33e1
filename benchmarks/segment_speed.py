"""`segment` on hu-novels, normalising included, beside SentencePiece encoding the same text."""

import lzma
import sys
import tempfile
from pathlib import Path

from harness import LM_BUILDER, best_of, data_folder, measure, print_table

# SentencePiece at its fastest: whole batches, on every core.
PEER = """
import sys, sentencepiece
model = sentencepiece.SentencePieceProcessor(model_file=sys.argv[1])
while lines := sys.stdin.readlines(1 << 22):
    pieces = model.encode(lines, out_type=str, num_threads=-1)
    sys.stdout.write("".join([" ".join(line) + "\\n" for line in pieces]))
"""
RUNS = 2
SEGMENTERS = {
    "morfessor": ["morfessor"],
    "sentencepiece": ["sentencepiece", "--set", "model=bpe", "--set", "vocab_size=8000"],
}


def main(work):
    work.mkdir(parents=True, exist_ok=True)
    raw, normalized, out = work / "raw.txt", work / "normalized.txt", work / "out.txt"
    raw.write_bytes(lzma.decompress((data_folder() / "text/hu-novels/train.txt.xz").read_bytes()))
    measure([*LM_BUILDER, "normalize", raw, "--language", "hu"], stdout=normalized)
    runs = {}
    for name, options in SEGMENTERS.items():
        if not (work / name).exists():
            train = ["segmenter", "train", *options, raw, "-o", work / name, "--language", "hu"]
            measure([*LM_BUILDER, *train])
        runs[f"`segment`, {name}"] = best_of(
            RUNS, [*LM_BUILDER, "segment", work / name, raw], stdout=out
        )
    peer = [sys.executable, "-c", PEER, work / "sentencepiece/sentencepiece.model"]
    runs["SentencePiece, on text already normalised"] = best_of(
        RUNS, peer, stdin=normalized, stdout=out
    )
    print_table(
        ["program", "seconds", "CPU seconds", "MB"],
        [
            [name, f"{run.seconds:.1f}", f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}"]
            for name, run in runs.items()
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
