"""Rule look-up in the bundled Kannada `.dix`, beside `lt-proc` on the same words."""

import tempfile
import time
from pathlib import Path

from harness import LM_BUILDER, best_of, data_folder, measure, print_table

from corpora.corpus import read_corpus
from segmentation.analyzer.build import load_analyzer
from segmentation.analyzer.text.forms import CASED

REPEATS = 4
"""A repeated text shows what a word costs once it has been seen."""


def seconds_of(analyzer, words):
    start = time.process_time()
    analyzer.analyze(words)
    return time.process_time() - start


def main():
    text = read_corpus([data_folder() / "text/kn-bible/train.txt.xz"], CASED).sentences
    types, tokens = list(text.type_counts()), len(text.ids)
    analyzer = load_analyzer("kannada")
    known = [word for word in types if analyzer.grammar.analyze(word)]
    rows = [
        (f"`Analyzer.analyze`, {name}", len(words), min(seconds_of(analyzer, words) for _ in "123"))
        for name, words in (("distinct words", types), ("only those that it knows", known))
    ]
    with tempfile.TemporaryDirectory() as scratch:
        running, binary, output = (Path(scratch, name) for name in ("text", "kannada.bin", "out"))
        lines = "".join(" ".join(words) + "\n" for words in text)
        measure(["lt-comp", "lr", analyzer.grammar.path, binary])
        for times, kind in ((1, "running text"), (REPEATS, f"that text {REPEATS} times over")):
            running.write_text(lines * times, encoding="utf-8")
            for name, command in (
                ("`lm-builder analyzer analyze`", [*LM_BUILDER, "analyzer", "analyze", "kannada"]),
                ("`lt-proc`", ["lt-proc", binary]),
            ):
                run = best_of(2, command, stdin=running, stdout=output)
                rows.append((f"{name}, {kind}", tokens * times, run.cpu_seconds))
    print_table(
        ["look-up", "words", "CPU s", "words a second"],
        [
            (name, f"{n:,}", f"{seconds:.2f}", f"{round(n / seconds, -3):,.0f}")
            for name, n, seconds in rows
        ],
    )


if __name__ == "__main__":
    main()
