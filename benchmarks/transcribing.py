"""Word errors and speed of `transcribe` with Whisper, beside `generate` and Whisper-LM.

python benchmarks/transcribing.py WORK_FOLDER [PART...]

The parts are base, small, common-voice, hotwords, peers and speed. Models, the encoder's output and
the transcripts stay in the folder, so a run that was stopped goes on where it was. `peers` needs
`pip install kenlm openai-whisper`, `pip install --no-deps whisper-lm-transformers`, and KenLM's
`lmplz` on the PATH.
"""

import hashlib
import lzma
import pickle
import subprocess
import sys
import time
from functools import cache, wraps
from itertools import chain
from pathlib import Path

import numpy as np
import torch
import transformers
from harness import LM_BUILDER, best_of, data_folder, print_table
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from corpora.support.training.devices import cpu_has_bfloat16
from lm_builder import Normalizer, load_model, run
from lm_builder.evaluation.bootstrap import interval, resampled_ratios
from lm_builder.evaluation.error_rates import error_rates, word_errors
from lm_builder.recognition.acoustic.audio.listing import list_recordings
from lm_builder.recognition.acoustic.audio.windows import windows_of
from lm_builder.recognition.acoustic.pretrained.acoustic_model import load_acoustic_model
from lm_builder.recognition.acoustic.pretrained.whisper_steps import WhisperSteps
from lm_builder.recognition.fusion.beam import DEFAULT_WEIGHTS, NO_MODEL
from lm_builder.recognition.fusion.processor import FusionProcessor
from lm_builder.recognition.fusion.whisper_search import Search, search_recordings
from lm_builder.recognition.fusion.written_text import WrittenScorer
from lm_builder.recognition.transcription.recognizers import WhisperRecognizer
from lm_builder.recognition.transcripts.utterances import read_references

BEAMS, CHUNK = 5, 16
TEXTS = {
    "ru": ["asr/ru-ctc/lm-train.txt.xz"],
    "hu": ["text/hu-nerkor/train.txt.xz"],
    "fi": ["text/fi-tdt/train.txt.xz", "text/fi-books/train.txt.xz"],
}
SETS = {"ru": "ru-whisper", "hu": "hu-cv-whisper", "fi": "fi-cv-whisper"}
MODELS = {
    "morph": ({"type": "morfessor", "vocab_size": 2000, "dampening": "none"}, "tag", 6),
    "word": ({"type": "word"}, "left", 4),
}
PEER_WEIGHTS = [(0.01, 0.03), (0.03, 0.1), (0.1, 0.3), (0.33, 0.69)]


def model_folder(language, kind):
    out = WORK / "models" / f"{language}-{kind}"
    if not (out / "results.json").exists():
        segmenter, marking, order = MODELS[kind]
        corpus = {"train": [str(DATA / text) for text in TEXTS[language]], "language": language}
        models = [{"type": "ngram", "order": order}]
        run(
            {"corpus": corpus, "segmenters": [segmenter], "marking": marking, "models": models}, out
        )
    return next((out / "models").iterdir())


@cache
def model_of(language, kind):
    return load_model(model_folder(language, kind))


def references(language, part, every=1):
    said = read_references(DATA / "asr" / SETS[language] / f"{part}.ref")
    return dict(list(said.items())[::every])


def files(language, names):
    return [DATA / "asr" / SETS[language] / "audio" / f"{name}.ogg" for name in names]


@cache
def whisper_of(size, language):
    """A Whisper that encodes each window once, whatever the number of runs."""
    whisper = load_acoustic_model(f"openai/whisper-{size}", language)
    folder, encode = WORK / "encoded" / f"whisper-{size}", whisper.encode
    folder.mkdir(parents=True, exist_ok=True)

    def encoded(window):
        path = folder / f"{hashlib.sha256(window.samples).hexdigest()[:20]}.pt"
        if not path.exists():
            torch.save(encode([window]), path.with_suffix(".part"))
            path.with_suffix(".part").replace(path)
        return torch.load(path)

    whisper.encode = lambda windows: torch.cat(list(map(encoded, windows)))
    return whisper


def kept(label, names, compute):
    """What `compute` gives for each name, saved a few at a time."""
    folder = WORK / label
    folder.mkdir(exist_ok=True)
    while missing := [name for name in names if not (folder / name).exists()]:
        for name, found in compute(missing[:CHUNK]):
            (folder / name).write_bytes(pickle.dumps(found))
    return {name: pickle.loads((folder / name).read_bytes()) for name in names}


def searched(label, size, language, names, searches):
    whisper = whisper_of(size, language)
    return kept(
        f"{size}-{language}-{label}",
        names,
        lambda some: search_recordings(whisper, list_recordings(files(language, some)), searches),
    )


def tuned_weights(size, kinds, said):
    """As `transcribe` tunes them, with one run of the network for all the models."""
    whisper = whisper_of(size, "ru")
    recognizers = [WhisperRecognizer(whisper, model_of("ru", kind), {}) for kind in kinds]
    searches = [recognizer.searches(None) for recognizer in recognizers]
    found, each = searched("dev", size, "ru", said, list(chain(*searches))), len(searches[0])
    weights = {}
    for number, (kind, recognizer) in enumerate(zip(kinds, recognizers, strict=True)):
        own = slice(number * each, (number + 1) * each)
        pools = {name: list(chain(*lists[own])) for name, lists in found.items()}
        weights[kind] = recognizer.tuner(pools, said)(sorted(said))
        print(f"whisper-{size}, {kind} model, {len(said)} dev utterances: {weights[kind]}")
    return weights


def words_of(text, language):
    """The Russian references write ё as е."""
    return [word.replace("ё", "е") for word in Normalizer(language=language).words(text)]


def errors_of(said, texts, language):
    return word_errors(list(said.values()), [words_of(texts[name], language) for name in said])


def print_errors(title, said, systems, language, against):
    """Each system's WER, and its paired change in errors from each of the systems `against`."""
    errors = {name: errors_of(said, texts, language) for name, texts in systems.items()}
    total = sum(map(len, said.values()))

    def change(name, other):
        low, high = interval(resampled_ratios([errors[name]], errors[other])[0] - 1)
        mean = errors[name].sum() / errors[other].sum() - 1
        return "" if name == other else f"{mean:+.1%} ({low:+.1%} to {high:+.1%})"

    print(f"\n{title}: {len(said)} utterances, {total:,} words")
    print_table(
        ["System", "WER %", *(f"Errors against {other}" for other in against)],
        [
            [name, f"{100 * own.sum() / total:.1f}", *(change(name, other) for other in against)]
            for name, own in errors.items()
        ],
    )


def our_texts(size, language, said, tuned):
    morph = WrittenScorer(model_of(language, "morph"))
    searches = {
        "no model": Search(WrittenScorer(None), NO_MODEL, BEAMS),
        "morph, default": Search(morph, DEFAULT_WEIGHTS, BEAMS),
    }
    for kind, weights in tuned.items():
        searches[f"{kind}, tuned"] = Search(WrittenScorer(model_of(language, kind)), weights, BEAMS)
    found = searched("test", size, language, said, list(searches.values()))
    return texts_by_system(found, searches)


def texts_by_system(found, systems):
    return {
        system: {name: lists[place][0].transcript.text for name, lists in found.items()}
        for place, system in enumerate(systems)
    }


def base_texts(said):
    return our_texts("base", "ru", said, tuned_weights("base", MODELS, references("ru", "dev", 2)))


def base():
    said = references("ru", "test")
    print_errors("whisper-base", said, base_texts(said), "ru", ["no model", "word, tuned"])


def small():
    said = references("ru", "test", every=5)
    print_errors("whisper-small", said, our_texts("small", "ru", said, {}), "ru", ["no model"])


def common_voice():
    for language in ("hu", "fi"):
        said = references(language, "test")
        texts = our_texts("base", language, said, {})
        print_errors(SETS[language], said, texts, language, ["no model"])


def hotwords():
    """The list holds each word of the references that the model's text lacks."""
    said, model = references("ru", "test", every=3), model_of("ru", "morph")
    known = set(lzma.decompress((DATA / TEXTS["ru"][0]).read_bytes()).decode().split())
    listed = sorted(set(chain(*said.values())) - known)
    searches = [Search(WrittenScorer(model, one), DEFAULT_WEIGHTS, BEAMS) for one in (None, listed)]
    found = searched("hotwords", "base", "ru", said, searches)
    systems = texts_by_system(found, ["no hotwords", f"{len(listed)} hotwords"])
    print_errors("Hotwords", said, systems, "ru", ["no hotwords"])
    for system, texts in systems.items():
        heard = [words_of(texts[name], "ru") for name in said]
        rates = error_rates(list(said.values()), heard, known=known)
        print(f"{system}: {rates.oov_recovered} of {rates.oov_words} listed words are right")


def generated(label, network, names, **options):
    """The texts of `generate`. The search is its own; for speed, the layers are ours."""
    whisper = whisper_of("base", "ru")

    @torch.inference_mode()
    def text_of(recording):
        steps, last = WhisperSteps(whisper, whisper.encode(list(windows_of(recording, 30)))), [()]

        def forward(decoder_input_ids, **_):
            for length in range(steps.steps + 1, decoder_input_ids.shape[1] + 1):
                texts = list(map(tuple, decoder_input_ids[:, :length].tolist()))
                states = steps.step([[(last.index(text[:-1]), text[-1]) for text in texts]])
                last[:] = texts
            return Seq2SeqLMOutput(logits=steps.logits(states)[:, None])

        network.forward = wraps(type(network).forward.__get__(network))(forward)
        tokens = network.generate(
            encoder_outputs=BaseModelOutput(torch.zeros(1, 1500, 1)),
            language="ru",
            num_beams=BEAMS,
            use_cache=False,
            max_new_tokens=150,
            **options,
        )
        return recording.name, whisper.tokenizer.decode(tokens[0], skip_special_tokens=True)

    return kept(label, names, lambda some: map(text_of, list_recordings(files("ru", some))))


def peers():
    import kenlm
    from whisper_lm_transformers import WhisperWithLM

    arpa = WORK / "words.arpa"
    if not arpa.exists():
        text = lzma.decompress((DATA / TEXTS["ru"][0]).read_bytes())
        subprocess.run(["lmplz", "-o", "5", "-S", "1G", "--arpa", arpa], input=text, check=True)
    network, words = WhisperWithLM.from_pretrained("openai/whisper-base"), kenlm.Model(str(arpa))
    tokenizer = whisper_of("base", "ru").tokenizer

    def texts(label, said, **options):
        return generated(label, network, said, tokenizer=tokenizer, **options)

    def whisper_lm(said, alpha, beta):
        return texts(f"peer-{alpha}-{beta}", said, lm_model=words, lm_alpha=alpha, lm_beta=beta)

    dev, said = references("ru", "dev", every=8), references("ru", "test", every=5)
    tried = {pair: errors_of(dev, whisper_lm(dev, *pair), "ru").sum() for pair in PEER_WEIGHTS}
    print(f"Whisper-LM's errors on {len(dev)} dev utterances, by alpha and beta: {tried}")
    processor = FusionProcessor(model_of("ru", "morph"), tokenizer)
    systems = {
        "generate": texts("generate", said),
        "Whisper-LM": whisper_lm(said, *min(tried, key=tried.get)),
        "FusionProcessor": texts("processor", said, logits_processor=[processor]),
    }
    print_errors("Peers", said, systems | base_texts(said), "ru", ["generate", "Whisper-LM"])


def timed(action):
    start = time.perf_counter(), time.process_time()
    action()
    return np.subtract((time.perf_counter(), time.process_time()), start)


def speed():
    """From files to texts with loaded models, in turns; then the whole command."""
    paths = files("ru", references("ru", "test", every=50))
    recordings, scorer = list_recordings(paths), lambda: WrittenScorer(model_of("ru", "morph"))
    seconds = sum(window.seconds for one in recordings for window in windows_of(one, 30))
    rows = []
    for float32 in (False, True) if cpu_has_bfloat16() else (True,):
        whisper = load_acoustic_model("openai/whisper-base", "ru", float32=float32)
        number_type = whisper.network.dtype
        network = transformers.WhisperForConditionalGeneration.from_pretrained(
            whisper.name, dtype=number_type
        )

        def ours(search, whisper=whisper):
            return lambda: list(search_recordings(whisper, recordings, [search]))

        def generate(batch, whisper=whisper, network=network):
            for start in range(0, len(recordings), batch):
                samples = [next(windows_of(one, 30)).samples for one in recordings[start:][:batch]]
                inputs = whisper.features(samples, sampling_rate=16000, return_tensors="pt")
                network.generate(
                    inputs.input_features.to(network.dtype), language="ru", num_beams=BEAMS
                )

        ours(Search(scorer(), DEFAULT_WEIGHTS, BEAMS))()
        turns = [
            [timed(ours(Search(*pair, BEAMS))) for pair in pairs]
            for _ in range(3)
            for pairs in [[(WrittenScorer(None), NO_MODEL), (scorer(), DEFAULT_WEIGHTS)]]
        ]
        times = dict(zip(("ours, no model", "ours, fused"), np.min(turns, axis=0), strict=True))
        for batch in (1, len(recordings)):
            times[f"generate, batches of {batch}"] = timed(lambda batch=batch: generate(batch))
        rows += [[name, number_type, *time.round(1)] for name, time in times.items()]
    print(f"\nSpeed: {len(paths)} utterances, {seconds:.0f} s of audio")
    print_table(["System", "Numbers", "Seconds", "CPU seconds"], rows)
    command = [*LM_BUILDER, "transcribe", model_folder("ru", "morph")]
    for some in (paths[:1], paths):
        done = best_of(1, [*command, *some, "--acoustic", "openai/whisper-base"])
        print(
            f"The command on {len(some)} files: {done.seconds:.1f} s, "
            f"{done.cpu_seconds:.1f} CPU s, {done.peak_megabytes:.0f} MB"
        )


if __name__ == "__main__":
    DATA, WORK = data_folder(), Path(sys.argv[1]).resolve()
    WORK.mkdir(parents=True, exist_ok=True)
    transformers.logging.set_verbosity_error()
    parts = {"base": base, "small": small, "common-voice": common_voice}
    parts |= {"hotwords": hotwords, "peers": peers, "speed": speed}
    for part in sys.argv[2:] or parts:
        parts[part]()
