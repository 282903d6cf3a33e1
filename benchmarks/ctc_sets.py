"""The CTC sets with their references, and models of their LM texts, kept in a work folder."""

import json
import time
from functools import cached_property

from harness import data_folder

from lm_builder import load_model, read_tokens, run
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.recognition.acoustic.emissions import read_emissions
from lm_builder.recognition.transcripts.utterances import read_references

SETS = {
    "hu-synthetic-ctc": ("hu", "text/hu-nerkor/train.txt.xz"),
    "ru-ctc": ("ru", "asr/ru-ctc/lm-train.txt.xz"),
    "cs-ctc": ("cs", "asr/cs-ctc/lm-train.txt.xz"),
}
MORPHS = {"type": "morfessor", "vocab_size": 2000, "dampening": "none"}


def bounds(interval):
    """The interval of a difference in WER, in points."""
    return " ({:+.1f} to {:+.1f})".format(*(100 * one for one in interval)) if interval else ""


class Part:
    """Dev or test: the frames and the words of each utterance."""

    def __init__(self, folder, name, tokens):
        self.references = read_references(folder / f"{name}.ref")
        self.emissions = read_emissions(folder / f"{name}.npz", tokens)
        self.said = list(self.references.values())
        self.frames = [self.emissions[utterance] for utterance in self.references]

    def decoded(self, decode, runs=1):
        """The words that a function of frames gives, and the least CPU seconds that it took."""
        seconds = []
        for _ in range(runs):
            start = time.process_time()
            texts = list(map(decode, self.frames))
            seconds.append(time.process_time() - start)
        return [text.split() for text in texts], min(seconds)

    def wer(self, found):
        return word_errors(self.said, found).sum() / sum(map(len, self.said))


class CtcSet:
    def __init__(self, name, work):
        self.name, self.folder, self.work = name, data_folder() / "asr" / name, work / name
        self.language, self.text = SETS[name][0], data_folder() / SETS[name][1]
        self.work.mkdir(parents=True, exist_ok=True)
        self.tokens = read_tokens(self.folder / "tokens.txt")

    @cached_property
    def dev(self):
        return Part(self.folder, "dev", self.tokens)

    @cached_property
    def test(self):
        return Part(self.folder, "test", self.tokens)

    @cached_property
    def corpus(self):
        """The whole LM text. The dev references stand in for test too, so nothing is held out."""
        dev = self.work / "dev.txt"
        dev.write_text("".join(" ".join(words) + "\n" for words in self.dev.said), "utf-8")
        return {"train": str(self.text), "dev": str(dev), "test": str(dev)}

    def model(self, segmenter, marking, order, has_language=True):
        recipe = {
            "corpus": self.corpus | ({"language": self.language} if has_language else {}),
            "segmenters": [segmenter],
            "marking": marking,
            "models": [{"type": "ngram", "order": order}],
        }
        out = self.work / f"{segmenter['type']}-{marking}-{order}"
        [row] = run(recipe, out).rows
        return load_model(out / row.path)

    def kept(self, name, make):
        """A result that is made once for each work folder."""
        path = self.work / f"{name}.json"
        if not path.exists():
            path.write_text(json.dumps(make()), "utf-8")
        return json.loads(path.read_text("utf-8"))
