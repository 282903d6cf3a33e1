"""Other CTC decoders, each with the kind of model that suits it, tuned on dev."""

from itertools import groupby

import numpy as np

from lm_builder import export_model


def binary_of(model):
    """KenLM's probing binary, which is the quickest form for the peers."""
    folder = model.path.parents[1] / "kenlm"
    if not folder.exists():
        export_model(model, "kenlm", folder)
    return str(folder / "lm.bin")


def tuned(ctc_set, decoder_for, start, steps, rounds=3):
    """Move one setting at a time while dev gains; each round halves the steps."""
    tried = {}

    def wer(settings):
        key = tuple(round(value, 4) for value in settings.values())
        if key not in tried:
            tried[key] = ctc_set.dev.wer(ctc_set.dev.decoded(decoder_for(**settings))[0])
        return tried[key]

    best = start
    for share in 0.5 ** np.arange(rounds):
        for name, step in steps.items():
            for change in (share * step, -share * step):
                while wer(moved := best | {name: best[name] + change}) < wer(best):
                    best = moved
    return best


def _labels(symbols):
    return [{"<blk>": "", "|": " "}.get(symbol, symbol) for symbol in symbols]


class WordDecoders:
    """pyctcdecode and its C++ port with a word 4-gram. They search alike, so they share weights."""

    def __init__(self, ctc_set):
        model = ctc_set.model({"type": "word"}, "left", 4)
        self._binary, self._words = binary_of(model), list(model.units[3:])
        self._symbols = ctc_set.tokens.symbols
        start = {"alpha": 0.5, "beta": 0.0, "unk_score_offset": -14}
        steps = {"alpha": 0.2, "beta": 1.5, "unk_score_offset": 4}
        self.weights = ctc_set.kept("word-weights", lambda: tuned(ctc_set, self.port, start, steps))

    def port(self, beam=(100, -10, -5), symbols=None, **weights):
        from ctc_beam_decoder import build_ctcdecoder

        labels = _labels(symbols or self._symbols)
        decoder = build_ctcdecoder(labels, self._binary, self._words, **weights or self.weights)
        return lambda frames: decoder.decode(frames, *beam)

    def original(self, beam=(100, -10, -5)):
        from pyctcdecode import build_ctcdecoder

        decoder = build_ctcdecoder(
            _labels(self._symbols), self._binary, self._words, **self.weights
        )
        return lambda frames: decoder.decode(frames, *beam)


class Flashlight:
    """The lexicon-free decoder with a character 6-gram, which beats its lexicon decoder here."""

    def __init__(self, ctc_set):
        from flashlight.lib.text.decoder.kenlm import KenLM
        from flashlight.lib.text.dictionary import Dictionary

        self._symbols = symbols = list(ctc_set.tokens.symbols)
        self._blank, self._gap = ctc_set.tokens.blank, ctc_set.tokens.separator
        model = ctc_set.model({"type": "char"}, "tag", 6, has_language=False)
        self._model = KenLM(binary_of(model), Dictionary([{"|": "<w>"}.get(s, s) for s in symbols]))
        # The model expects a word boundary at both ends of a sentence.
        self._edge = np.where(np.eye(len(symbols)), 0, -1000)[[self._blank, self._gap]]
        start, steps = {"lm_weight": 2.8, "sil_score": 0.0}, {"lm_weight": 0.4, "sil_score": 1.0}
        self.weights = ctc_set.kept(
            "flashlight-weights", lambda: tuned(ctc_set, self.decoder, start, steps, rounds=2)
        )

    def decoder(self, beam=64, **weights):
        from flashlight.lib.text import decoder as search

        options = search.LexiconFreeDecoderOptions(
            beam_size=beam, beam_size_token=6, beam_threshold=14, log_add=True,
            criterion_type=search.CriterionType.CTC, **weights or self.weights,
        )  # fmt: skip
        decoder = search.LexiconFreeDecoder(options, self._model, self._gap, self._blank, [])

        def decode(frames):
            frames = np.vstack([self._edge, frames, self._edge[1:]]).astype(np.float32)
            best = decoder.decode(frames.ctypes.data, *frames.shape)[0]
            heard = (token for token, _ in groupby(best.tokens) if token != self._blank)
            return "".join(map(self._symbols.__getitem__, heard)).replace("|", " ")

        return decode
