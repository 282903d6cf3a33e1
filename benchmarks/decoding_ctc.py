"""Word errors and CPU time beside other CTC decoders, all tuned on dev and scored on test.

Usage: decoding_ctc.py WORK [SET...]. It leaves a plot in WORK. pyctcdecode asks for an old NumPy
that it does not need: `pip install --no-deps pyctcdecode pygtrie`.
"""

import sys
from functools import partial
from pathlib import Path

from ctc_peers import Flashlight, WordDecoders
from ctc_sets import MORPHS, SETS, CtcSet, bounds
from harness import print_table

from lm_builder import Beam, Decoder, Decoding
from lm_builder.evaluation.error_rates import error_rates
from lm_builder.recognition.acoustic.frames import greedy_text

OURS = "lm-builder"
BEAMS = {"narrow": Beam(6, 6), "middling": Beam(8, 10), "default": Beam(), "wide": Beam(14, 100)}


def systems(ctc_set):
    """The name and the beam of each system, its function of frames, and how often to time it."""
    model, tokens, dev = ctc_set.model(MORPHS, "tag", 6), ctc_set.tokens, ctc_set.dev
    weights = Decoding(model, dev.emissions, tokens, dev_reference=dev.references).dev_weights
    words, flashlight = WordDecoders(ctc_set), Flashlight(ctc_set)
    print(ctc_set.name, weights, words.weights, flashlight.weights, file=sys.stderr)

    def ours(beam, weights):
        decoder = Decoder(model, tokens, beam=beam)
        return lambda frames: decoder.decode(frames, weights).text

    yield "greedy", "", partial(greedy_text, tokens=tokens), 1
    for name, beam in BEAMS.items():
        yield OURS, name, ours(beam, weights), 3
    yield "lm-builder, not tuned", "default", ours(Beam(), None), 3
    for name, beam in {"narrow": (10, -5, -3), "default": (100, -10, -5)}.items():
        yield "ctc-beam-decoder", name, words.port(beam), 3
        yield "pyctcdecode", name, words.original(beam), 1
    yield "ctc-beam-decoder", "wide", words.port((100, -15, -8)), 1
    for name, beam in {"narrow": 8, "default": 64, "wide": 256}.items():
        yield "flashlight-text", name, flashlight.decoder(beam), 1


def measured(ctc_set):
    test = ctc_set.test
    found = {
        (name, beam): test.decoded(decode, runs) for name, beam, decode, runs in systems(ctc_set)
    }
    rows = []
    for system, (words, seconds) in found.items():
        rates = error_rates(test.said, words, against=found[OURS, "default"][0])
        interval = None if system == (OURS, "default") else rates.against.difference_interval
        rows.append([*system, rates.wer, seconds, interval])
    return rows


def plot(results, path):
    from matplotlib.figure import Figure

    figure = Figure((11, 3.6), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    names = (OURS, "flashlight-text", "ctc-beam-decoder", "pyctcdecode")
    for axes, (title, rows) in zip(panels, results.items(), strict=True):
        for name, marker in zip(names, "os^v", strict=True):
            points = sorted((row[3], 100 * row[2]) for row in rows if row[0] == name)
            axes.plot(*zip(*points, strict=True), marker=marker, label=name)
        axes.set(title=title, xscale="log", xlabel="CPU seconds", ylabel="test WER %")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    figure.savefig(path, dpi=90)


def cell(wer, seconds, interval):
    return f"{100 * wer:.1f} in {seconds:.2f} s{bounds(interval)}"


def main(work, names):
    sets = [CtcSet(name, work) for name in names]
    results = {one.name: one.kept("results", partial(measured, one)) for one in sets}
    print_table(
        ["system", "beam", *results],
        (
            [*rows[0][:2], *(cell(*row[2:]) for row in rows)]
            for rows in zip(*results.values(), strict=True)
        ),
    )
    plot(results, work / "decoding.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or SETS)
