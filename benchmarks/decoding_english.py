"""Word error rates with a strong English CTC model, from the LM text with our commands alone.

Each half of the utterances is decoded with the weights that are best on the other half.
"""

import json
import tempfile
from pathlib import Path

from harness import LM_BUILDER, data_folder, measure, print_table

from lm_builder.recognition.acoustic.emissions import read_emissions
from lm_builder.recognition.acoustic.frames import greedy_text
from lm_builder.recognition.acoustic.tokens import read_tokens
from lm_builder.recognition.transcripts.utterances import write_lines

SYSTEMS = {
    "word 3-gram": ({"type": "word"}, "left", 3),
    "Morfessor 4-gram, `left`": ({"type": "morfessor", "corpus_weight": 1.0}, "left", 4),
    "character 6-gram, `tag`": ({"type": "char"}, "tag", 6),
}
CONDITIONS = ("clean", "noisy")


def train(data, out, segmenter, marking, order):
    recipe = {
        "corpus": {"train": str(data / "lm-train.txt.xz"), "alphabet": str(data / "tokens.txt")},
        "segmenters": [segmenter],
        "marking": marking,
        "models": [{"type": "ngram", "order": order}],
    }
    out.with_suffix(".yaml").write_text(json.dumps(recipe))
    measure([*LM_BUILDER, "run", out.with_suffix(".yaml"), "--out", out])
    [row] = json.loads((out / "results.json").read_text(encoding="utf-8"))["rows"]
    return out / row["path"]


def score(data, hypotheses, against):
    known = ("--vocabulary", data / "lm-train.txt.xz")
    command = ["wer", data / "text", hypotheses, *known, "--against", against, "--json"]
    return json.loads(measure([*LM_BUILDER, *command]).output)


def points(value, interval, sign=""):
    low, high = (f"{100 * bound:{sign}.1f}" for bound in interval)
    return f"{100 * value:{sign}.1f} ({low} to {high})"


def result_row(data, condition, name, outputs):
    greedy, word = (score(data, outputs[name], other) for other in list(outputs.values())[:2])
    differences = [rates["against"] for rates in (greedy, word)]
    return [
        condition,
        name,
        points(greedy["wer"], greedy["wer_interval"]),
        *(points(pair["difference"], pair["difference_interval"], "+") for pair in differences),
        f"{greedy['oov_recovered']} of {greedy['oov_words']}",
    ]


def main(data, scratch):
    tokens = read_tokens(data / "tokens.txt")
    outputs = {condition: {"greedy": scratch / f"{condition}.txt"} for condition in CONDITIONS}
    for condition in CONDITIONS:
        emissions = read_emissions(data / f"{condition}.npz", tokens).items()
        lines = (f"{name} {greedy_text(frames, tokens)}" for name, frames in emissions)
        write_lines(outputs[condition]["greedy"], lines)
    costs = []
    for number, (name, system) in enumerate(SYSTEMS.items()):
        model = train(data, scratch / str(number), *system)
        for condition in CONDITIONS:
            outputs[condition][name] = output = scratch / f"{condition}-{number}.txt"
            options = ("--tokens", data / "tokens.txt", "--dev-reference", data / "text")
            command = [*LM_BUILDER, "decode", model, data / f"{condition}.npz", *options]
            run = measure(command, stdout=output)
            costs.append([name, condition, f"{run.cpu_seconds:.0f}", f"{run.peak_megabytes:.0f}"])
    print_table(["model", "audio", "CPU seconds", "peak MB"], costs)
    print_table(
        ["audio", "system", "WER %", "minus greedy", "minus word model", "OOV words recovered"],
        (
            result_row(data, condition, name, outputs[condition])
            for condition in CONDITIONS
            for name in outputs[condition]
        ),
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(data_folder() / "asr" / "en-ctc", Path(folder))
