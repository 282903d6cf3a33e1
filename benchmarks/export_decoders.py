"""Word error rates of exported models in other people's decoders, and the cost of their graphs.

    python benchmarks/export_decoders.py WORK_FOLDER [MODEL...]

The emissions are the dev utterances of ru-ctc, and the models come from its text.
"""

import json
import math
import sys
from pathlib import Path

import jiwer
import numpy as np
from harness import LM_BUILDER, data_folder, measure, print_table
from peer_decoders import Flashlight, ctc_beam_decoder, sherpa_onnx_results

from corpora.support.memory.limit import RUNTIME_BYTES
from lm_builder import Decoder, ExportOptions, Weights, export_model, load_model, read_tokens
from lm_builder.export.memory import graph_bytes
from lm_builder.export.units.lexicon import build_lexicon
from lm_builder.export.units.unit_model import UnitModel

DATA = data_folder() / "asr" / "ru-ctc"
LM_WEIGHT = 0.8
PIECES = {"type": "sentencepiece", "model": "bpe", "vocab_size": 2000}
MODELS = {
    "bpe-tag": (PIECES, "tag", 3),
    "bpe-left": (PIECES, "left", 3),
    "word": ({"type": "word"}, "left", 2),
}


def train(folder, segmenter, marking, order):
    if not (folder / "results.json").exists():
        recipe = {
            "corpus": {
                "train": str(DATA / "lm-train.txt.xz"),
                "alphabet": str(DATA / "tokens.txt"),
            },
            "segmenters": [segmenter],
            "marking": marking,
            "models": [{"type": "ngram", "order": order, "prune": [0, 0, 1]}],
        }
        folder.with_suffix(".yaml").write_text(json.dumps(recipe))
        measure([*LM_BUILDER, "run", folder.with_suffix(".yaml"), "--out", folder])
    [model] = (folder / "models").iterdir()
    return model


def column_orders(tokens):
    """The acoustic model's outputs, rearranged as other toolkits have them."""
    others = [n for n in range(len(tokens.symbols)) if n not in (tokens.blank, tokens.separator)]
    return {
        "blank": [tokens.blank, tokens.separator, *others],
        "separator": [tokens.separator, *others, tokens.blank],
        "letter": [*others, tokens.separator, tokens.blank],
    }


def export_graph(path, options, lang, stated):
    """The cells of one export's cost."""
    run = measure([*LM_BUILDER, "export", path, "--to", "kaldi", *options, "-o", lang])
    return stated >> 20, f"{run.peak_megabytes:.0f}", f"{run.cpu_seconds:.1f}"


def compare(name, folder, tokens, utterances, wer):
    path = train(folder / name, *MODELS[name])
    model = load_model(path)
    units, ours = UnitModel(model), Decoder(model, tokens)
    rates = {"`decode`": wer(ours.best(frames, Weights(LM_WEIGHT)) for frames in utterances)}
    costs = {
        "G": export_graph(
            path, (), folder / f"{name}-G", RUNTIME_BYTES + graph_bytes(units.ngram, None)
        )
    }
    stated = RUNTIME_BYTES + graph_bytes(units.ngram, build_lexicon(units, units.speller(tokens)))
    # The order of the columns does not depend on the model, so one model tries them all.
    for first, columns in [*column_orders(tokens).items()][: 3 if name == "bpe-tag" else 1]:
        listed, lang = folder / "tokens.json", folder / f"{name}-{first}"
        listed.write_text(json.dumps([tokens.symbols[column] for column in columns]))
        spent = export_graph(path, ("--tokens", listed, "--lm-weight", LM_WEIGHT), lang, stated)
        results = sherpa_onnx_results(lang, [frames[:, columns] for frames in utterances], folder)
        rejoined = (model.marking.rejoin_units(found).words for _, found in results)
        rates[f"sherpa-onnx, {first} first"] = wer(rejoined)
        if first == "blank":
            rates["its `text`"] = wer(text.split() for text, _ in results)
            costs[f"HLG of {(lang / 'HLG.fst').stat().st_size >> 20} MB"] = spent
    export_model(model, "flashlight", folder / "flashlight", ExportOptions(tokens))
    flashlight = Flashlight(folder / "flashlight", math.log(10) * LM_WEIGHT, beam=100)
    rates["Flashlight"] = wer(flashlight.decode(frames)[0] for frames in utterances)
    if units.has_whole_words:
        options = ExportOptions(tokens, lm_weight=LM_WEIGHT)
        export_model(model, "pyctcdecode", folder / "pyctcdecode", options)
        port = ctc_beam_decoder(folder / "pyctcdecode")
        rates["ctc-beam-decoder"] = wer(port.decode(frames).split() for frames in utterances)
    print(f"\n{name}: {units.ngram.ngrams:,} n-grams")
    print_table(["decoder", "WER %"], rates.items())
    print_table(["graph", "stated MB", "peak MB", "CPU s"], [(k, *v) for k, v in costs.items()])


def main(folder, names):
    folder.mkdir(parents=True, exist_ok=True)
    lines = (DATA / "dev.ref").read_text(encoding="utf-8").splitlines()
    references = dict(line.split(maxsplit=1) for line in lines)
    with np.load(DATA / "dev.npz") as stored:
        utterances = [stored[name].astype(np.float32) for name in references]

    def wer(found):
        return f"{100 * jiwer.wer(list(references.values()), list(map(' '.join, found))):.1f}"

    for name in names:
        compare(name, folder, read_tokens(DATA / "tokens.txt"), utterances, wer)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or MODELS)
