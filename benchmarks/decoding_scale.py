"""How soon a decoder is ready and in how much memory, and its time with thousands of pieces.

Usage: decoding_scale.py WORK [MODEL]. MODEL stands for the unpruned 6-gram of hu-novels.
The emissions over pieces are simulated, so their WER shows only that the timed search works.
"""

import io
import json
import lzma
import sys
from pathlib import Path

import numpy as np
from ctc_peers import WordDecoders
from ctc_sets import MORPHS, CtcSet
from harness import data_folder, measure, print_table
from rapidfuzz import distance, process
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from lm_builder import Decoder, run

# The memory that is the process's own: mapped files are left out, since processes share them.
READY = """
import json, sys, time
import numpy as np, psutil
from lm_builder import Decoder

def own_megabytes():
    memory = psutil.Process().memory_info()
    return (memory.rss - memory.shared) / 2**20

tiny, model, tokens, emissions = sys.argv[1:]
frames = list(np.load(emissions).values())
Decoder(tiny, tokens).decode(frames[0])
before, start = own_megabytes(), time.perf_counter()
decoder = Decoder(model, tokens)
decoder.decode(frames[0])
seconds = time.perf_counter() - start
for utterance in frames:
    decoder.decode(utterance)
print(json.dumps([seconds, own_megabytes() - before]))
"""


def simulated(hungarian, size):
    """Pieces, and dev's sentences as spikes of each piece and of the five that are most like it."""
    lines = lzma.decompress(hungarian.text.read_bytes()).decode().lower().splitlines()
    stored = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=iter(lines), model_writer=stored, vocab_size=size, model_type="bpe",
        minloglevel=2, bos_id=-1, eos_id=-1,
    )  # fmt: skip
    pieces = SentencePieceProcessor(model_proto=stored.getvalue())
    symbols = list(map(pieces.id_to_piece, range(size)))
    unlike = process.cdist(symbols, symbols, scorer=distance.Levenshtein.normalized_distance)
    alike, random, utterances = unlike.argsort(axis=1)[:, 1:6], np.random.default_rng(0), []
    for words in hungarian.dev.said:
        said = np.array(pieces.encode(" ".join(words)))
        logits = random.normal(0, 1.5, (3 * len(said), size + 1))
        spikes = 3 * np.arange(len(said))
        logits[:, size] = 16
        logits[spikes, size], logits[spikes, said] = 10, 16
        logits[spikes[:, None], alike[said]] += 12
        utterances.append(np.float32(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))))
    return [*symbols, "<blk>"], utterances


def cell(dev, decode):
    found, seconds = dev.decoded(decode, runs=2)
    return f"{100 * dev.wer(found):.1f} in {seconds:.2f} s"


def main(work, large):
    hungarian = CtcSet("hu-synthetic-ctc", work)
    dev, small = hungarian.dev, hungarian.model(MORPHS, "tag", 6)
    tiny, words = hungarian.model({"type": "char"}, "tag", 2), WordDecoders(hungarian)
    if large is None:
        corpus = {"train": str(data_folder() / "text/hu-novels/train.txt.xz"), "language": "hu"}
        recipe = {"corpus": corpus, "segmenters": [MORPHS], "marking": "tag"}
        [row] = run(recipe | {"models": [{"type": "ngram", "order": 6}]}, work / "novels").rows
        large = work / "novels" / row.path
    kinds = {"letters": (list(hungarian.tokens.symbols), dev.frames)}
    kinds |= {f"{size:,} pieces": simulated(hungarian, size) for size in (1000, 5000)}
    rows = []
    for name, (symbols, dev.frames) in kinds.items():
        tokens, emissions = work / "tokens.json", work / "emissions.npz"
        tokens.write_text(json.dumps(symbols))
        np.savez(emissions, *dev.frames[:100])
        peer = cell(dev, words.port(symbols=symbols))
        for text, model in (("hu-nerkor", small.path), ("hu-novels", large)):
            command = [sys.executable, "-c", READY, tiny.path, model, tokens, emissions]
            ready, megabytes = json.loads(measure(command).output)
            decoder = Decoder(model, symbols)
            ours = cell(dev, lambda frames, own=decoder: own.decode(frames).text)
            rows.append([name, text, f"{ready:.2f}", f"{megabytes:.0f}", ours, peer])
    print_table(["tokens", "model", "ready, s", "MB", "WER % on dev", "ctc-beam-decoder"], rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]) if sys.argv[2:] else None)
