"""Other people's decoders, set up from an exported folder. The tests of exports use them too."""

import json
from itertools import groupby

import numpy as np

from lm_builder.export.onnx.graph import Graph

_SAMPLES_A_FRAME, _FEWEST_FRAMES = 160, 10


def settings_of(folder):
    return json.loads((folder / "export.json").read_text(encoding="utf-8"))["decoder"]


def write_replay(utterances, path, metadata):
    """An acoustic model that gives stored scores. The length of the audio picks the utterance."""
    graph = Graph()
    graph.input("x", np.float32, ["N", "T", 80])
    number = graph("Sub", graph.input("x_lens", np.int64, ["N"]), _FEWEST_FRAMES)
    ends = np.cumsum([0, *map(len, utterances)])
    start, end = graph("Gather", ends, number), graph("Gather", ends[1:], number)
    frames = np.concatenate(utterances, dtype=np.float32)[None]
    graph.output("scores", graph("Slice", frames, start, end, [1]), [1, "U", frames.shape[2]])
    graph.output("lengths", graph("Sub", end, start), ["N"], np.int64)
    graph.write(path, metadata)


def replayed(recognizer, count):
    """The result of an offline recognizer for each utterance of such a model."""
    for number in range(count):
        stream = recognizer.create_stream()
        stream.accept_waveform(16_000, np.zeros((number + _FEWEST_FRAMES) * _SAMPLES_A_FRAME))
        recognizer.decode_stream(stream)
        yield stream.result


def sherpa_onnx_results(folder, utterances, scratch):
    """The `text`, and the units of `words`, that sherpa-onnx finds in `HLG.fst`."""
    from sherpa_onnx.lib import _sherpa_onnx as sherpa

    write_replay(utterances, scratch / "replay.onnx", {"model_type": "zipformer2_ctc"})
    acoustic = sherpa.OfflineModelConfig(
        zipformer_ctc=sherpa.OfflineZipformerCtcModelConfig(str(scratch / "replay.onnx")),
        tokens=str(folder / "tokens.txt"),
        num_threads=1,
    )
    config = sherpa.OfflineRecognizerConfig(
        model_config=acoustic,
        ctc_fst_decoder_config=sherpa.OfflineCtcFstDecoderConfig(str(folder / "HLG.fst")),
    )
    units = (folder / "words.txt").read_text(encoding="utf-8").split()[::2]
    return [
        (result.text, [units[label] for label in result.words])
        for result in replayed(sherpa.OfflineRecognizer(config), len(utterances))
    ]


class Flashlight:
    """Either decoder of flashlight-text, as torchaudio sets it up."""

    def __init__(self, folder, lm_weight=1.0, beam=200):
        from flashlight.lib.text import decoder as search
        from flashlight.lib.text import dictionary
        from flashlight.lib.text.decoder.kenlm import KenLM

        given = settings_of(folder)
        self._tokens = self._words = tokens = dictionary.Dictionary(str(folder / "tokens.txt"))
        self._blank, silence = (tokens.get_index(given[f"{key}_token"]) for key in ("blank", "sil"))
        certain = np.where(np.eye(tokens.index_size()), 0, -1000)
        self._first = certain[[tokens.get_index(token) for token in given["first_frames"]]]
        common = {
            "beam_size": beam, "beam_size_token": 8, "beam_threshold": 25, "lm_weight": lm_weight,
            "sil_score": 0, "log_add": False, "criterion_type": search.CriterionType.CTC,
        }  # fmt: skip
        if given["lexicon_free"]:
            options = search.LexiconFreeDecoderOptions(**common)
            model = KenLM(str(folder / "lm.bin"), tokens)
            self._decoder = search.LexiconFreeDecoder(options, model, silence, self._blank, [])
            return
        lexicon = dictionary.load_words(str(folder / "lexicon.txt"))
        self._words = words = dictionary.create_word_dict(lexicon)
        model = KenLM(str(folder / "lm.bin"), words)
        trie = search.Trie(tokens.index_size(), silence)
        for word, spellings in lexicon.items():
            _, score = model.score(model.start(False), words.get_index(word))
            for spelling in spellings:
                trie.insert(list(map(tokens.get_index, spelling)), words.get_index(word), score)
        trie.smear(search.SmearingMode.MAX)
        options = search.LexiconDecoderOptions(**common, word_score=0, unk_score=-np.inf)
        self._decoder = search.LexiconDecoder(
            options, trie, model, silence, self._blank, words.get_index("<unk>"), [], False
        )

    def decode(self, frames):
        """The words of the best token path, and the lexicon entries on it."""
        frames = np.vstack([self._first, frames]).astype(np.float32)
        best = self._decoder.decode(frames.ctypes.data, *frames.shape)[0]
        heard = [token for token, _ in groupby(best.tokens) if token != self._blank]
        text = "".join(map(self._tokens.get_entry, heard)).replace("|", " ").replace("▁", " ")
        return text.split(), [self._words.get_entry(word) for word in best.words if word >= 0]


def ctc_beam_decoder(folder):
    """The C++ port of pyctcdecode, which takes the parts of the folder one by one."""
    from ctc_beam_decoder import build_ctcdecoder

    inner = folder / "language_model"
    attributes = json.loads((inner / "attrs.json").read_text(encoding="utf-8"))
    return build_ctcdecoder(
        json.loads((folder / "alphabet.json").read_text(encoding="utf-8"))["labels"],
        str(inner / "lm.bin"),
        (inner / "unigrams.txt").read_text(encoding="utf-8").split(),
        alpha=attributes["alpha"],
        beta=attributes["beta"],
    )
