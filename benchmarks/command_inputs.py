"""The small and the large inputs of `commands.py`. Each is made when it is first asked for."""

import json
import lzma
import random
import shutil
from itertools import islice

import numpy as np
from harness import LM_BUILDER, data_folder, measure


def made(make):
    """A property that gives the path of a file or folder, which `make` writes only once."""

    def path_of(inputs):
        name = make.__name__.replace("_arpa", ".arpa").replace("_npz", ".npz")
        path, done = inputs.folder / name, inputs.folder / f".{name}.done"
        if not done.exists():
            lines = make(inputs, path)
            if lines is not None:
                path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
            done.touch()
        return path

    return property(path_of)


def lines_of(*paths):
    """The lines of files, whose names may be relative to the data folder."""
    for path in map(data_folder().joinpath, paths):
        with (lzma.open if path.suffix == ".xz" else open)(path, "rt", encoding="utf-8") as lines:
            yield from (line.rstrip("\n") for line in lines)


def lm_builder(*arguments, stdout=None):
    measure([*LM_BUILDER, *arguments], stdout=stdout)


class Inputs:
    """Finnish wherever there is such data, since most of the program was tuned on Hungarian."""

    def __init__(self, work, size):
        self.folder, self._is_large = work / size, size == "large"
        self.folder.mkdir(parents=True, exist_ok=True)
        self.out = self.folder / "out"
        self.sentences = self._either(1000, 200_000)
        self.tokens = data_folder() / "asr/cs-ctc/tokens.txt"
        treebank = data_folder() / "morph/ud_hungarian_szeged"
        self.treebank = treebank / f"hu_szeged-ud-{self._either('dev', 'train')}.conllu.xz"

    def _either(self, small, large):
        return large if self._is_large else small

    def clear_output(self):
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    @made
    def text(self, _):
        return lines_of(self._either("text/fi-tdt/dev.txt.xz", "text/fi-books/train.txt.xz"))

    @made
    def other_text(self, _):
        return lines_of(self._either("text/fi-books/dev.txt.xz", "text/fi-tdt/train.txt.xz"))

    @made
    def search_text(self, _):
        return islice(lines_of("text/fi-tdt/train.txt.xz"), self._either(300, 3000))

    @made
    def dev(self, _):
        return lines_of("text/fi-tdt/test.txt.xz")

    @made
    def long_text(self, path):
        if not self._is_large:
            return lines_of(self.text)
        return lm_builder("generate", self.model, "-n", self.sentences, stdout=path)

    @made
    def recipe(self, _):
        return [_recipe(self.text, "fi")]

    @made
    def model(self, path):
        _train(self.recipe, path)

    @made
    def units(self, path):
        lm_builder("segment", self.model, self.text, stdout=path)

    @made
    def other_units(self, path):
        lm_builder("segment", self.model, self.other_text, stdout=path)

    @made
    def dev_units(self, path):
        lm_builder("segment", self.model, self.dev, stdout=path)

    @made
    def long_units(self, path):
        lm_builder("segment", self.model, self.long_text, stdout=path)

    @made
    def first_arpa(self, path):
        lm_builder("ngram", "train", self.units, "--order", 4, "-o", path)

    @made
    def other_arpa(self, path):
        lm_builder("ngram", "train", self.other_units, "--order", 4, "-o", path)

    @made
    def lexicon(self, _):
        """Each letter stands for a phone, which is nearly true of Finnish."""
        words = dict.fromkeys(filter(str.isalpha, " ".join(lines_of(self.text)).lower().split()))
        return (f"{word} {' '.join(word)}" for word in islice(words, self._either(1000, 30_000)))

    def _repeated(self, name):
        """The first lines of a file of the Finnish lists, or all of it under several new ids."""
        lines = list(islice(lines_of(f"asr/fi-nbest/{name}.xz"), self._either(1000, None)))
        return (f"{turn}_{line}" for turn in range(self._either(1, 5)) for line in lines)

    @made
    def nbest(self, _):
        return self._repeated("nbest.txt")

    @made
    def costs(self, _):
        return self._repeated("ac_cost.txt")

    @made
    def heard(self, path):
        lm_builder("rejoin", self.nbest, "--marking", "both", "--format", "kaldi", stdout=path)

    @made
    def said(self, path):
        """A reference for each hypothesis of the lists."""
        references = data_folder() / "asr/fi-nbest/text.xz"
        lm_builder("rejoin", references, "--marking", "both", "--format", "kaldi", stdout=path)
        words = dict(line.partition(" ")[::2] for line in lines_of(path))
        names = (line.split()[0] for line in lines_of(self.heard))
        return (f"{name} {words[name.partition('_')[2].rpartition('-')[0]]}" for name in names)

    @made
    def lattices(self, _):
        """Made up: each word of a sentence has two rivals from the same sentence."""
        chance = random.Random(0)
        for number, line in enumerate(islice(lines_of(self.other_text), self._either(30, 2500))):
            words = [word for word in line.lower().split() if word.isalpha()]
            yield f"u{number}"
            for at, word in enumerate(words):
                for rival in (word, *chance.choices(words, k=2)):
                    yield f"{at} {at + 1} {rival} 1,{chance.uniform(0, 9):.2f},{'7_' * 20}7"
            yield f"{len(words)}\n"

    @made
    def czech_model(self, path):
        recipe = path.with_suffix(".yaml")
        text = islice(lines_of("asr/cs-ctc/lm-train.txt.xz"), self._either(2000, 50_000))
        path.with_suffix(".txt").write_text("\n".join(text), encoding="utf-8")
        recipe.write_text(_recipe(path.with_suffix(".txt"), "cs"))
        _train(recipe, path)

    @made
    def emissions_npz(self, path):
        stored = np.load(data_folder() / "asr/cs-ctc/test.npz")
        np.savez(path, **dict(islice(stored.items(), self._either(5, None))))

    @made
    def audio(self, path):
        path.mkdir(exist_ok=True)
        clips = sorted((data_folder() / "asr/fi-cv-whisper/audio").iterdir())
        for clip in clips[: self._either(1, 8)]:
            shutil.copy(clip, path)

    @made
    def kannada(self, _):
        large = ["kn-stories/train", "kn-stories/test", "kn-bible/dev", "kn-bible/test"]
        return lines_of(
            *(f"text/{name}.txt.xz" for name in self._either(["kn-stories/dev"], large))
        )

    @made
    def readings(self, path):
        lm_builder("analyzer", "analyze", "kannada", self.kannada, stdout=path)
        return [row.split("\t")[1] for row in lines_of(path) if row.endswith("rules")]

    @made
    def tagger(self, path):
        lm_builder("tagger", "train", self.treebank, "-o", path)

    @made
    def gold(self, _):
        rows = lines_of("morph/sigmorphon2022/hun.word.dev.tsv.xz")
        return islice(rows, self._either(1000, 30_000))

    @made
    def hungarian(self, _):
        return islice(lines_of("text/hu-nerkor/dev.txt.xz"), self._either(100, None))


def _recipe(text, language):
    return json.dumps(
        {
            "corpus": {"train": str(text), "language": language},
            "segmenters": [{"type": "morfessor", "vocab_size": 2000}],
            "models": [{"type": "ngram", "order": 4}],
        }
    )


def _train(recipe, model):
    run = model.with_suffix(".run")
    lm_builder("run", recipe, "-o", run)
    shutil.copytree(next((run / "models").iterdir()), model, dirs_exist_ok=True)
