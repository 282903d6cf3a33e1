"""Rescoring lattices that Kaldi made from real Russian speech, beside Kaldi and 100-best lists.

Needs Kaldi's programs on PATH. A folder as the argument keeps the models and the lattices.
"""

import json
import shutil
import struct
import sys
import tempfile
from pathlib import Path

import numpy as np
from harness import LM_BUILDER, data_folder, measure, print_table

MODELS = {
    "ngram-2": {"type": "ngram", "order": 2},
    "ngram-6": {"type": "ngram", "order": 6},
    "interpolate": {"type": "interpolate", "neural": {"size": "small", "epochs": 1}},
}
SCALE = 0.9
"""The LM weight of the first pass, and of the comparison with Kaldi."""


def shell(command):
    return measure(["bash", "-o", "pipefail", "-c", command])


def train(data, work):
    recipe = {
        "corpus": {"train": str(data / "lm-train.txt.xz"), "language": "ru"},
        "segmenters": [{"type": "morfessor", "vocab_size": 2000, "dampening": "none"}],
        "marking": "left",
        "models": list(MODELS.values()),
    }
    if not (work / "ru").exists():
        (work / "ru.yaml").write_text(json.dumps(recipe))
        measure([*LM_BUILDER, "run", work / "ru.yaml", "--out", work / "ru"])
    return {name: work / f"ru/models/morfessor-2000_left_{name}" for name in MODELS}


def first_pass(data, model, work):
    """Kaldi searches our CTC graph. With one transition a phone, transition ids are its labels."""
    tokens = data / "tokens.txt"
    graph = ("--to", "kaldi", "--tokens", tokens, "--lm-weight", 1, "-o", work / "lang")
    measure([*LM_BUILDER, "export", model, *graph])
    phones = " ".join(str(label) for label, _ in enumerate(tokens.read_bytes().splitlines(), 1))
    (work / "topo").write_text(
        f"<Topology> <TopologyEntry> <ForPhones> {phones} </ForPhones> <State> 0 <PdfClass> 0 "
        "<Transition> 1 1.0 </State> <State> 1 </State> </TopologyEntry> </Topology>"
    )
    with (work / "scores.ark").open("wb") as archive:
        for part in ("dev", "test"):
            for name, frames in np.load(data / f"{part}.npz").items():
                shape = struct.pack("<bibi", 4, len(frames), 4, frames.shape[1])
                archive.write(f"{name} \0BFM ".encode() + shape + frames.astype("<f4").tobytes())
    shell(
        f"cd {work} && gmm-init-mono topo 1 model tree && latgen-faster-mapped --beam=20 "
        f"--lattice-beam=15 --max-active=3000 --acoustic-scale={1 / SCALE} --allow-partial "
        "--phone-determinize=false model lang/HLG.fst ark:scores.ark ark,t:lattices.txt"
    )


def as_words(work, labels):
    """Kaldi's lines of an id and labels, with the labels' units."""
    table = (work / "lang/words.txt").read_text(encoding="utf-8")
    units = dict(line.split()[::-1] for line in table.splitlines())
    rows = map(str.split, labels.splitlines())
    return "".join(" ".join([name, *map(units.get, row)]) + "\n" for name, *row in rows)


def wer(data, work, hypotheses):
    references = (data / "test.ref").read_text(encoding="utf-8").splitlines()
    tested = {line.split()[0] for line in references}
    kept = [line for line in hypotheses.splitlines(keepends=True) if line.split()[0] in tested]
    (work / "hypotheses").write_text("".join(kept), encoding="utf-8")
    command = ["wer", data / "test.ref", work / "hypotheses", "--marking", "left", "--json"]
    return f"{100 * json.loads(measure([*LM_BUILDER, *command]).output)['wer']:.2f}"


def beside_kaldi(data, model, work):
    """The first pass's LM is taken out once; then each side puts the 6-gram in."""
    best_path = f"lattice-best-path --lm-scale={SCALE} ark:- ark,t:-"
    if not (work / "new.carpa").exists():
        measure([*LM_BUILDER, "export", model, "--to", "arpa", "-o", work / "arpa"])
        table = (work / "lang/words.txt").read_text(encoding="utf-8")
        labels = dict(map(str.split, table.splitlines()))
        with (
            next((work / "arpa").glob("*.arpa")).open(encoding="utf-8") as arpa,
            (work / "numbered.arpa").open("w") as numbered,
        ):
            for fields in (line.rstrip("\n").split("\t") for line in arpa):
                fields[1:2] = [" ".join(map(labels.get, units.split())) for units in fields[1:2]]
                numbered.write("\t".join(fields) + "\n")
        shell(
            f"cd {work} && arpa-to-const-arpa --bos-symbol={labels['<s>']} "
            f"--eos-symbol={labels['</s>']} --unk-symbol={labels['<unk>']} numbered.arpa new.carpa "
            "&& lattice-lmrescore --lm-scale=-1 ark:lattices.txt "
            "'fstproject --project_type=output lang/G.fst |' ark,t:no-lm.txt"
        )
    kaldi = shell(
        f"cd {work} && lattice-lmrescore-const-arpa ark:no-lm.txt new.carpa ark:- | {best_path}"
    )
    weights = ("--lm-weight", SCALE, "--first-pass-weight", SCALE)
    ours = measure([*LM_BUILDER, "rescore", model, work / "no-lm.txt", *layout(work), *weights])
    theirs = as_words(work, kaldi.output)
    same = set(theirs.replace(" +", "").splitlines()) & set(ours.output.splitlines())
    print(f"The same words as Kaldi in {len(same)} of {len(theirs.splitlines())} lattices")
    first = shell(f"< {work}/lattices.txt {best_path}")
    print_table(
        ["system", "test WER %", "CPU s", "MB"],
        [
            ["first pass", wer(data, work, as_words(work, first.output)), "", ""],
            ["Kaldi, 6-gram", wer(data, work, theirs), *cost(kaldi)],
            ["`rescore`, 6-gram", wer(data, work, ours.output), *cost(ours)],
        ],
    )


def beside_lists(data, models, work):
    """Weights are tuned on dev; the time is that of a second run with those weights given."""
    listed = shell(
        f"cd {work} && lattice-to-nbest --n=100 --acoustic-scale={1 / SCALE} ark:lattices.txt "
        "ark:- | nbest-to-linear ark:- ark:/dev/null ark,t:- ark,t:lm_cost ark,t:ac_cost"
    )
    (work / "nbest").write_text(as_words(work, listed.output), encoding="utf-8")
    costs = ("--ac-cost", work / "ac_cost", "--lm-cost", work / "lm_cost")
    inputs = {
        "100-best lists": (work / "nbest", "--marking", "left", *costs),
        "lattices": (work / "lattices.txt", *layout(work)),
    }
    rows = []
    for name in ("ngram-6", "interpolate"):
        for kind, arguments in inputs.items():
            command = [*LM_BUILDER, "rescore", models[name], *arguments]
            logged = ["bash", "-c", f'"$@" 2> {work}/log', "-", *command]
            tuned = measure([*logged, "--dev-reference", data / "dev.ref"])
            weights = (work / "log").read_text().partition("dev utterances: ")[2].split()[:6]
            given = measure([*command, *weights])
            figures = wer(data, work, given.output), *cost(given), cost(tuned)[0]
            rows.append([name, kind, " ".join(weights[1::2]), *figures])
    print_table(["model", "input", "weights", "test WER %", "CPU s", "MB", "with tuning"], rows)


def layout(work):
    return "--format", "lattice", "--words", work / "lang/words.txt"


def cost(measured):
    return f"{measured.cpu_seconds:.1f}", f"{measured.peak_megabytes:.0f}"


def main(data, work):
    models = train(data, work)
    if not (work / "lattices.txt").exists():
        first_pass(data, models["ngram-2"], work)
    lines = (work / "lattices.txt").read_bytes()
    print(f"{sum(len(line.split()) > 2 for line in lines.splitlines()):,} arcs")
    beside_kaldi(data, models["ngram-6"], work)
    beside_lists(data, models, work)


if __name__ == "__main__":
    if not shutil.which("latgen-faster-mapped"):
        sys.exit("Kaldi's programs are not on PATH")
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder() / "asr/ru-ctc", Path([*sys.argv, folder][1]).resolve())
