"""Every command, and the Python call behind it, on a small and a large input.

    python benchmarks/commands.py WORK_FOLDER [ROW...]

Each figure is kept in the folder, so a run that was stopped goes on where it was. Name rows, or
parts of their names, to measure only those, and anew. The whole table takes about six minutes.
"""

import json
import re
import sys
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from string import Formatter
from typing import NamedTuple

import numpy as np
import psutil
from command_inputs import Inputs, lines_of
from harness import LM_BUILDER, data_folder, measure, print_table

import lm_builder as lm

SIZES = ("small", "large")
BOTH, WEIGHT, WHISPER = lm.Marking("both"), {"lm_weight": 1}, "openai/whisper-tiny"


def words(path):
    return f"{_rounded(sum(len(line.split()) for line in lines_of(path)))} words"


def counted(noun, pattern=""):
    return lambda path: (
        f"{_rounded(sum(bool(re.match(pattern, x)) for x in lines_of(path)))} {noun}"
    )


def ngrams(path):
    return counted("n-grams", "-")(path)


def speech(path):
    if path.is_dir():
        import soundfile

        return f"{sum(soundfile.info(clip).duration for clip in path.iterdir()):.0f} s"
    return f"{sum(map(len, np.load(path).values())) * 0.02:,.0f} s"


def _rounded(number):
    return f"{number / 1e6:.1f}M" if number > 995_000 else f"{float(f'{number:.2g}'):,.0f}"


def drain(results):
    deque(results, 0)


def model(inputs):
    return lm.load_model(inputs.model)


def export(target):
    return lambda i: lm.export_model(model(i), target, i.out / "x")


def train_segmenter(kind):
    return lambda i: lm.train_segmenter(kind, i.text, "fi", output=i.out / "x")


def decode(inputs):
    decoder = lm.Decoder(lm.load_model(inputs.czech_model), lm.read_tokens(inputs.tokens))
    decoder.decode_batch(list(np.load(inputs.emissions_npz).values()))


def tag(inputs):
    tagger = lm.Tagger.load(inputs.tagger)
    drain(tagger.tag(line.split()) for line in lines_of(inputs.hungarian))


def generate_forms(inputs):
    drain(map(lm.load_analyzer("kannada").grammar.generate, lines_of(inputs.readings)))


class Row(NamedTuple):
    """In `command`, braces name `Inputs`, and `<` the one on standard input."""

    command: str
    sized_by: str | None = None
    describe: Callable = words
    call: Callable | None = None


# fmt: off
ROWS = {
    "build": Row(
        "build {search_text} --language fi --size 500k -o {out}/x", "search_text", words,
        lambda i: lm.build(i.search_text, i.out / "x", language="fi", size="500k")),
    "compare": Row(
        "compare {search_text} --language fi -o {out}/x", "search_text", words,
        lambda i: lm.compare(i.search_text, i.out / "x", language="fi")),
    "run": Row("run {recipe} -o {out}/x", "text", words, lambda i: lm.run(i.recipe, i.out / "x")),
    "init": Row("init {out}/recipe.yaml"),
    "recipes": Row("recipes"),
    "schema": Row("schema"),
    "inspect": Row("inspect {long_text} --language fi", "long_text"),
    "clean": Row(
        "clean {text} --language fi", "text", words,
        lambda i: lm.clean(i.text, i.out / "x", language="fi")),
    "normalize": Row(
        "normalize {long_text} --language fi", "long_text", words,
        lambda i: lm.Normalizer(language="fi").normalize(i.long_text.read_text(encoding="utf-8"))),
    "segmenter train morfessor": Row(
        "segmenter train morfessor {text} --language fi -o {out}/x", "text", words,
        train_segmenter("morfessor")),
    "segmenter train sentencepiece": Row(
        "segmenter train sentencepiece {text} --language fi -o {out}/x", "text", words,
        train_segmenter("sentencepiece")),
    "segmenter eval": Row(
        "segmenter eval {model} {gold}", "gold", counted("words"),
        lambda i: lm.evaluate_segmenter(lm.load_segmenter(i.model).segmenter, i.gold)),
    "segment": Row(
        "segment {model} {text}", "text", words,
        lambda i: drain(lm.load_segmenter(i.model).segment_lines(i.text))),
    "analyzer analyze": Row(
        "analyzer analyze kannada {kannada}", "kannada", words,
        lambda i: drain(lm.load_analyzer("kannada").analyze_text(i.kannada))),
    "analyzer generate": Row(
        "analyzer generate kannada <{readings}", "readings", counted("readings"), generate_forms),
    "analyzer eval": Row("analyzer eval kannada --text {kannada}", "kannada"),
    "analyzer build": Row(
        "analyzer build kannada --corpus {kannada} --set fallback=guesser -o {out}/x", "kannada"),
    "tagger train": Row(
        "tagger train {treebank} -o {out}/x", "treebank", counted("words", r"\d+\t"),
        lambda i: lm.Tagger.train(lm.read_tagged(i.treebank))),
    "tagger tag": Row("tagger tag {tagger} {hungarian} --tokenized", "hungarian", words, tag),
    "tagger eval": Row(
        "tagger eval {tagger} {treebank}", "treebank", counted("words", r"\d+\t"),
        lambda i: lm.score_tagger(lm.Tagger.load(i.tagger), lm.read_tagged(i.treebank))),
    "ngram train": Row(
        "ngram train {units} -o {out}/x", "text", words,
        lambda i: lm.train_ngram(i.units, i.out / "x")),
    "ngram prune": Row(
        "ngram prune {first_arpa} --max-ngrams 20000 -o {out}/x", "first_arpa", ngrams,
        lambda i: lm.prune_ngram(i.first_arpa, i.out / "x", max_ngrams=20_000)),
    "ngram mix": Row(
        "ngram mix {first_arpa} {other_arpa} --dev {dev_units} -o {out}/x", "first_arpa", ngrams,
        lambda i: lm.mix_ngrams([i.first_arpa, i.other_arpa], i.out / "x", dev=i.dev_units)),
    "adapt": Row(
        "adapt {model} {other_text} --dev {dev} -o {out}/x", "other_text", words,
        lambda i: lm.adapt(i.model, i.other_text, i.out / "x", dev=i.dev)),
    "ppl": Row(
        "ppl {model} {long_text}", "long_text", words, lambda i: model(i).evaluate(i.long_text)),
    "generate": Row(
        "generate {model} -n {sentences}", "sentences", lambda n: f"{n:,} lines",
        lambda i: model(i).language_model.sample(i.sentences, 0)),
    "transcribe": Row(
        f"transcribe {{model}} {{audio}} --acoustic {WHISPER}", "audio", speech,
        lambda i: lm.transcribe(i.model, i.audio, WHISPER)),
    "decode": Row(
        "decode {czech_model} {emissions_npz} --tokens {tokens}", "emissions_npz", speech, decode),
    "rescore": Row(
        "rescore {model} {nbest} --marking both --ac-cost {costs} --lm-weight 1", "nbest",
        counted("lines"),
        lambda i: lm.rescore_nbest(
            model(i), i.nbest, marking=BOTH, acoustic_costs=i.costs, **WEIGHT)),
    "rescore --format lattice": Row(
        "rescore {model} {lattices} --format lattice --lm-weight 1", "lattices",
        counted("arcs", r"\d+ "), lambda i: lm.rescore_lattices(model(i), i.lattices, **WEIGHT)),
    "wer": Row("wer {said} {heard}", "said", words, lambda i: lm.word_error_rate(i.said, i.heard)),
    "export --to arpa": Row(
        "export {model} --to arpa -o {out}/x", "first_arpa", ngrams, export("arpa")),
    "export --to kenlm": Row(
        "export {model} --to kenlm -o {out}/x", "first_arpa", ngrams, export("kenlm")),
    "export --to kaldi": Row(
        "export {model} --to kaldi -o {out}/x", "first_arpa", ngrams, export("kaldi")),
    "rejoin": Row(
        "rejoin {units}", "text", words, lambda i: lm.write_rejoined(i.units, i.out / "x")),
    "pronounce": Row(
        "pronounce {model} {lexicon}", "lexicon", counted("words"),
        lambda i: lm.pronounce(model(i), i.lexicon, i.out / "x")),
}
# fmt: on


def cpu_seconds():
    """Of this process and its workers, whether or not they have ended."""
    own = psutil.Process()
    return sum(sum(process.cpu_times()[:4]) for process in (own, *own.children(recursive=True)))


def time_calls(work, name):
    """In a process of its own. The first call is not timed: it imports, and compiles if need be."""
    figures = {}
    for size in ("small", *SIZES):
        inputs = Inputs(work, size)
        inputs.clear_output()
        start, cpu_start = time.perf_counter(), cpu_seconds()
        ROWS[name].call(inputs)
        peak = re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]
        seconds = time.perf_counter() - start, cpu_seconds() - cpu_start
        figures[size] = [*seconds, int(peak) / 1024]
    print(json.dumps(figures))


def time_row(work, name):
    row = ROWS[name]
    sized = {size: Inputs(work, size) for size in (SIZES if row.sized_by else SIZES[:1])}
    fields = [field for _, field, _, _ in Formatter().parse(row.command) if field]
    paths = {size: {key: getattr(sized[size], key) for key in fields} for size in sized}
    figures = {"command": {}, "input": {}, "call": {}}
    if row.call:
        figures["call"] = json.loads(
            measure([sys.executable, __file__, "--call", work, name]).output
        )
    for size in sized if row.call else ("small", *sized):  # The first run may have to compile.
        inputs, (command, _, stdin) = sized[size], row.command.partition("<")
        inputs.clear_output()
        run = measure(
            [*LM_BUILDER, *(part.format(**paths[size]) for part in command.split())],
            **({"stdin": stdin.format(**paths[size])} if stdin else {}),
            stdout=inputs.folder / "printed",
        )
        figures["command"][size] = [run.seconds, run.cpu_seconds, run.peak_megabytes]
        figures["input"][size] = row.sized_by and row.describe(getattr(inputs, row.sized_by))
    return figures


def cells(figures, size):
    def cell(wall, cpu, megabytes):
        seconds = [f"{time:.2f}" if time < 0.995 else f"{time:.1f}" for time in (wall, cpu)]
        return " / ".join([*seconds, f"{megabytes:,.0f}"])

    runs = (figures[kind].get(size) for kind in ("command", "call"))
    return [figures["input"].get(size) or "", *(cell(*run) if run else "" for run in runs)]


def main(work, wanted):
    stored = work / "figures.json"
    figures = json.loads(stored.read_text()) if stored.exists() else {}
    failed = []
    for name in ROWS:
        if any(part in name for part in wanted) if wanted else name not in figures:
            print(name, file=sys.stderr)
            try:
                figures[name] = time_row(work, name)
            except SystemExit as failure:
                print(failure, file=sys.stderr)
                figures.pop(name, None)
                failed.append(name)
            stored.write_text(json.dumps(figures))
    print_table(
        ["command", "small input", "command", "call", "large input", "command", "call"],
        [
            [f"`{name}`", *cells(figures[name], "small"), *cells(figures[name], "large")]
            for name in ROWS
            if name in figures
        ],
    )
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    data_folder()
    if sys.argv[1] == "--call":
        time_calls(Path(sys.argv[2]), sys.argv[3])
    else:
        main(Path(sys.argv[1]).resolve(), sys.argv[2:])
