"""`wer` beside jiwer, sclite and werx, and the memory of `rejoin` on a long CTM.

The utterances are the hypotheses of the Finnish n-best lists, each paired with its reference.
"""

import importlib.util
import json
import lzma
import re
import shutil
import sys
import tempfile
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table

MARKING = ("--marking", "both")
READ = "import sys; said, heard = (open(p).read().splitlines() for p in sys.argv[1:])"
SCRIPTS = {
    "jiwer, WER and CER": ("jiwer", "jiwer.cer(said, heard); print(jiwer.wer(said, heard))"),
    "jiwer, WER only": ("jiwer", "print(jiwer.wer(said, heard))"),
    "werx, WER only": ("werx", "print(werx.wer(said, heard))"),
}


def rejoined(path):
    output = measure([*LM_BUILDER, "rejoin", path, *MARKING, "--format", "kaldi"]).output
    return dict(line.partition(" ")[::2] for line in output.splitlines())


def cheapest(command, runs=3):
    return min((measure(command) for _ in range(runs)), key=lambda run: run.cpu_seconds)


def cells(run, wer):
    return [f"{100 * wer:.3f}", f"{run.cpu_seconds:.2f}", f"{run.peak_megabytes:.0f}"]


def compare(pairs, scratch):
    files = {
        kind: [scratch / f"{side}.{kind}" for side in ("ref", "hyp")] for kind in ("txt", "trn")
    }
    for side, texts in enumerate(zip(*pairs, strict=True)):
        files["txt"][side].write_text("".join(f"{text}\n" for text in texts), encoding="utf-8")
        lines = (f"{text} (s-{number})\n" for number, text in enumerate(texts))
        files["trn"][side].write_text("".join(lines), encoding="utf-8")
    run = cheapest([*LM_BUILDER, "wer", *files["txt"], "--json"])
    rates = json.loads(run.output)
    rows = [["`lm-builder wer`", *cells(run, rates["wer"])]]
    for title, (module, script) in SCRIPTS.items():
        if importlib.util.find_spec(module):
            program = f"import {module}; {READ}; {script}"
            run = cheapest([sys.executable, "-X", "utf8", "-c", program, *files["txt"]])
            rows.append([title, *cells(run, float(run.output))])
    if shutil.which("sctk"):
        said, heard = files["trn"]
        options = ["-i", "spu_id", "-s", "-e", "utf-8", "-o", "rsum", "stdout"]
        run = cheapest(["sctk", "sclite", "-r", said, "trn", "-h", heard, "trn", *options], runs=1)
        counts = list(map(int, re.findall(r"\d+", re.search(r"\| *Sum .*", run.output)[0])))
        assert counts[3:6] == [rates[key] for key in ("substitutions", "deletions", "insertions")]
        rows.append(["sclite", *cells(run, counts[6] / counts[1])])
    print(f"\n{rates['utterances']:,} utterances, {rates['words']:,} words")
    print_table(["tool", "WER %", "CPU s", "peak MB"], rows)


def rejoin_ctm(nbest, scratch):
    with lzma.open(nbest, "rt", encoding="utf-8") as lines:
        ctm = [
            f"{name} 1 {0.2 * place:.2f} 0.20 {unit} 0.93\n"
            for name, *units in map(str.split, lines)
            for place, unit in enumerate(units)
        ]
    rows = []
    for size in (len(ctm) // 2, len(ctm)):
        (scratch / "ctm").write_text("".join(ctm[:size]), encoding="utf-8")
        run = measure([*LM_BUILDER, "rejoin", scratch / "ctm", *MARKING], stdout=scratch / "words")
        rows.append([f"{size:,}", f"{run.cpu_seconds:.1f}", f"{run.peak_megabytes:.0f}"])
    print()
    print_table(["lines of CTM", "CPU s", "peak MB"], rows)


def main(lists, scratch):
    said, heard = rejoined(lists / "text.xz"), rejoined(lists / "nbest.txt.xz")
    pairs = {name: (said[name.rpartition("-")[0]], text) for name, text in heard.items()}
    compare([pair for name, pair in pairs.items() if name.endswith("-1")], scratch)
    compare(list(pairs.values()) * 4, scratch)
    rejoin_ctm(lists / "nbest.txt.xz", scratch)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder() / "asr" / "fi-nbest", Path(folder))
