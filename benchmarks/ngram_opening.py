"""Opening and scoring with a large mapped model, beside KenLM's query on its probing binary.

    python benchmarks/ngram_opening.py WORK_FOLDER

The model is the unpruned 6-gram of hu-novels in 2,000 Morfessor units. The folder needs 4 GB.
"""

import json
import re
import sys
from pathlib import Path

from harness import LM_BUILDER, best_of, data_folder, measure, print_table

import lm_builder

NOVELS, WORK = data_folder() / "text/hu-novels", Path(sys.argv[1]).resolve()
RUNS = 3


def build(name, corpus, order):
    recipe = {
        "corpus": {**corpus, "language": "hu"},
        "segmenters": {"type": "morfessor", "vocab_size": 2000, "dampening": "none"},
        "marking": "tag",
        "models": {"type": "ngram", "order": order},
    }
    if not (WORK / name / "results.json").exists():
        lm_builder.run(recipe, WORK / name)
    return WORK / name / lm_builder.load_results(WORK / name).rows[0].path


def probing_binary(model):
    """Made by KenLM's own program, from the model's ARPA file."""
    binary = WORK / "probing.bin"
    if not binary.exists():
        measure([*LM_BUILDER, "export", model, "--to", "arpa", "-o", WORK / "arpa"])
        measure(["build_binary", "probing", WORK / "arpa/lm.arpa", binary])
    return binary


def row(text, program, run):
    return (
        text,
        program,
        f"{run.seconds:.2f}",
        f"{run.cpu_seconds:.2f}",
        f"{run.peak_megabytes:.0f}",
    )


def one_line_rows(tiny, large, binary):
    line, units = WORK / "line.txt", WORK / "line.units"
    line.write_text("A házakban este már senki sem gyújtott lámpát.\n", encoding="utf-8")
    measure([*LM_BUILDER, "segment", large, line], stdout=units)
    for label, model in (("`ppl`, tiny model", tiny), ("`ppl`", large)):
        yield row("one line", label, best_of(RUNS, [*LM_BUILDER, "ppl", model, line]))
    yield row("one line", "`query`", best_of(RUNS, ["query", "-v", "summary", binary], stdin=units))


def whole_text_rows(part, model, binary):
    raw, units = WORK / f"{part}.txt", WORK / f"{part}.units"
    measure([*LM_BUILDER, "normalize", NOVELS / f"{part}.txt.xz", "--language", "hu"], stdout=raw)
    measure([*LM_BUILDER, "segment", model, raw], stdout=units)
    units.write_bytes(re.sub(rb"(?m)^\n", b"", units.read_bytes()))
    ppl = [*LM_BUILDER, "ppl", "--json"]
    runs = {
        "`ppl`, words": best_of(RUNS, [*ppl, model, raw]),
        "`ppl`, units": best_of(RUNS, [*ppl, model / "ngrams.bin", units]),
    }
    queried = best_of(RUNS, ["query", "-v", "summary", binary], stdin=units)
    expected = float(re.search(r"excluding OOVs:\s*(\S+)", queried.output)[1])
    for program, run in {**runs, "`query`": queried}.items():
        if run is not queried:
            measures = json.loads(run.output)
            assert abs(measures["unit_perplexity"] / expected - 1) < 1e-4, (measures, expected)
        yield row(f"{part}, {measures['words']:,} words", program, run)


def main():
    WORK.mkdir(parents=True, exist_ok=True)
    parts = {part: str(NOVELS / f"{part}.txt.xz") for part in ("train", "dev", "test")}
    large, tiny = build("novels", parts, 6), build("tiny", {"train": "demo"}, 2)
    binary = probing_binary(large)
    rows = [*one_line_rows(tiny, large, binary)]
    rows += [*whole_text_rows("test", large, binary), *whole_text_rows("train", large, binary)]
    print_table(("text", "program", "wall s", "CPU s", "peak MB"), rows)
    ngrams = lm_builder.load_model(large).language_model.ngrams
    for path in (large / "ngrams.bin", binary):
        size = path.stat().st_size
        print(f"{path.name}: {ngrams:,} n-grams, {size / 1e6:.0f} MB, {size / ngrams:.1f} B each")


if __name__ == "__main__":
    main()
