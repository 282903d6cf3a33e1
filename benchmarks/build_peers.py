"""Our models beside VariKN and a SentencePiece and lmplz pipeline, on `hu-nerkor`.

    python benchmarks/build_peers.py WORK varikn|lmplz

VariKN gets our best units and marking, and we get its number of n-grams. The pipeline is
measured as a quantised KenLM trie, and we get its bytes. Peers' models are kept in the folder.
"""

import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from builds import best_row, build_command
from harness import LM_BUILDER, data_folder, measure, print_table
from unit_texts import word_perplexity, write_units

from lm_builder import load_model
from lm_builder.ngram.formats.arpa.reader import read_arpa
from segmentation.units.marking import Marking

CORPUS = "hu-nerkor"
# The growing threshold and the count cut-offs.
VARIKN = ["0.02-0,0,1", "0.02-0", "0.01-0,0,1"]
ORDER, NGRAMS = 6, 100_000
PIECES, PRUNING = (1000, 4000), ("0 1 1 2", "0 1 2 3", "0 0 3")


def text(split):
    return data_folder() / "text" / CORPUS / f"{split}.txt.xz"


def write_our_units(folder):
    if (folder / "test.txt").exists():
        return
    morphs = folder / "morphs"
    measure(
        [*LM_BUILDER, "segmenter", "train", "fitted", text("train"), "-o", morphs, "--language=hu"]
    )
    for split in ("train", "dev", "test"):
        cut = measure([*LM_BUILDER, "segment", morphs, text(split), "--marking", "tag"]).output
        lines = list(filter(None, cut.splitlines()))
        if split == "train":
            known = set(cut.split())
        kept = (f"{line}\n" for line in lines if known.issuperset(line.split()))
        (folder / f"{split}.txt").write_text("".join(kept), encoding="utf-8")


def run_varikn(folder, settings):
    """Its model and CPU seconds."""
    arpa, record = (folder / f"varikn-{settings}.{kind}" for kind in ("arpa", "json"))
    if not record.exists():
        command = [sys.executable, Path(__file__).with_name("varikn_train.py")]
        command += [folder / "train.txt", folder / "dev.txt", arpa, ORDER, NGRAMS]
        record.write_text(json.dumps(measure([*command, *settings.split("-")]).cpu_seconds))
    return read_arpa(arpa), json.loads(record.read_text())


def run_ours(folder, size):
    arpa = folder / "ours.arpa"
    command = [*LM_BUILDER, "ngram", "train", folder / "train.txt", "-o", arpa, "--order", ORDER]
    run = measure([*command, "--max-ngrams", size, "--dev", folder / "dev.txt"])
    return read_arpa(arpa), run


def beside_varikn(work):
    folder = work / "fitted"
    write_our_units(folder)
    with ThreadPoolExecutor() as pool:
        peers = pool.map(partial(run_varikn, folder), VARIKN)
    for settings, (theirs, their_seconds) in zip(VARIKN, peers, strict=True):
        ours, run = run_ours(folder, theirs.ngrams)
        before, after = (word_perplexity(model, folder, "tag") for model in (theirs, ours))
        cost = f"{their_seconds:.0f}", f"{run.cpu_seconds:.0f} ({run.peak_megabytes:.0f} MB)"
        yield settings, f"{theirs.ngrams:,} n-grams", *compared(before, after), *cost


def beside_lmplz(work):
    """Each setting of the pipeline beside one model of ours, which is no larger than any."""
    found = []
    for pieces in PIECES:
        folder = work / f"pieces-{pieces}"
        write_units(folder, CORPUS, size=pieces)
        for pruning in PRUNING:
            arpa, binary = (folder / f"{pruning}.{kind}" for kind in ("arpa", "bin"))
            if not binary.exists():
                run = ["lmplz", "-o", ORDER, "-S", "500M", "--discount_fallback", "--arpa", arpa]
                measure([*run, "--text", folder / "train.txt", "--prune", *pruning.split()])
                quantised = ["-q", "6", "-b", "6", "-a", "64", "trie"]
                subprocess.run(["build_binary", *quantised, arpa, binary], check=True)
            model = load_model(binary, Marking("sentencepiece")).language_model
            name = f"{pieces} pieces; {pruning}"
            found.append((binary.stat().st_size, name, word_perplexity(model, folder)))
    size = min(found)[0]
    options = ["--for", "kenlm", "--size", size]
    out = work / f"kenlm-{size}"
    best_row(out, [*build_command(CORPUS), *options], work / "cache")
    ours = load_model(out / "export/lm.bin", load_model(out).marking, out).evaluate(text("test"))
    for their_size, name, before in sorted(found):
        yield name, f"{their_size:,} bytes", *compared(before, ours.word_perplexity), "", ""


def compared(before, after):
    return f"{before:,.0f}", f"{after:,.0f}", f"{1 - after / before:.1%}"


if __name__ == "__main__":
    rows = {"varikn": beside_varikn, "lmplz": beside_lmplz}[sys.argv[2]](Path(sys.argv[1]))
    print_table(["peer", "size", "peer", "ours", "lower by", "peer CPU s", "our CPU s"], rows)
