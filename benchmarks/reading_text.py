"""`normalize` on hu-novels: beside jiwer's transforms, and from each container format."""

import json
import lzma
import sys
import tempfile
from pathlib import Path

import pyarrow
from harness import LM_BUILDER, best_of, data_folder, print_table
from pyarrow import parquet

from corpora.support.files import digest_of, write_text

# jiwer at its fastest: large blocks, and only the steps that change case and punctuation.
PEER = """
import sys, jiwer
steps = jiwer.Compose([jiwer.ToLowerCase(), jiwer.RemovePunctuation()])
while lines := sys.stdin.readlines(1 << 20):
    sys.stdout.write(steps("".join(lines)))
"""
DOCUMENT_LINES = 50


def write_formats(lines, work):
    """The same lines in each format, with the options that read it."""
    starts = range(0, len(lines), DOCUMENT_LINES)
    documents = ["\n".join(lines[start : start + DOCUMENT_LINES]) for start in starts]
    write_text(work / "plain.txt", "\n".join(lines) + "\n")
    write_text(work / "plain.txt.zst", "\n".join(lines) + "\n")
    records = (json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in documents)
    write_text(work / "documents.jsonl.zst", "".join(records))
    for name, copies in (("documents.parquet", 1), ("four-copies.parquet", 4)):
        table = pyarrow.table({"text": documents * copies})
        parquet.write_table(table, work / name, use_dictionary=False)
    article = '<doc id="1" url="?curid=1" title="T1">\nT1\n\n{}\n</doc>\n'
    write_text(work / "wiki_00", "".join(map(article.format, documents)))
    names = ("plain.txt", "plain.txt.zst", "documents.parquet", "wiki_00", "four-copies.parquet")
    return {"documents.jsonl.zst": ["--format", "jsonl"]} | {name: [] for name in names}


def main(work):
    raw = lzma.decompress((data_folder() / "text/hu-novels/train.txt.xz").read_bytes())
    lines = [line for line in raw.decode().split("\n") if line.strip()]
    runs, digests, out = {}, {}, work / "out.txt"
    for name, options in sorted(write_formats(lines, work).items()):
        command = [*LM_BUILDER, "normalize", work / name, "--language", "hu", *options]
        runs[f"`normalize {name}`"] = best_of(1, command, stdout=out)
        digests[name] = digest_of(out)
    del digests["four-copies.parquet"]
    assert len(set(digests.values())) == 1, digests
    peer = [sys.executable, "-c", PEER]
    runs["jiwer on plain.txt"] = best_of(1, peer, stdin=work / "plain.txt", stdout=out)
    print(f"{len(raw.split()):,} words, {len(raw) / 1e6:.0f} MB")
    print_table(
        ["program", "CPU seconds", "peak MB"],
        [
            [name, f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}"]
            for name, run in runs.items()
        ],
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
