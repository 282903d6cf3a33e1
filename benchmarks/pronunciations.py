"""How many words the morphs of a model rebuild, with English and Hungarian word lexicons.

Needs Debian's `pocketsphinx-en-us` and `espeak-ng`. Every tenth word is kept out of the lexicon.
"""

import subprocess
import tempfile
import time
from collections import Counter, defaultdict
from pathlib import Path

from harness import data_folder, print_table

import lm_builder
from corpora.corpus import read_corpus
from lm_builder.recognition.pronunciations.lexicon_file import read_lexicon

CMUDICT = Path("/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict")
HUNGARIAN_WORDS = 30_000


def english(_):
    lexicon = defaultdict(list)
    for entry in read_lexicon(CMUDICT):
        lexicon[entry.word].append(entry.phones)
    return lexicon


def hungarian(counts):
    words = [word for word, _ in counts.most_common(HUNGARIAN_WORDS) if word.isalpha()]
    # An exclamation mark makes a clause, and so a line, of each word.
    said = subprocess.run(
        ["espeak-ng", "-q", "-v", "hu", "--ipa", "--sep= "],
        input="".join(f"{word}!\n" for word in words),
        capture_output=True,
        encoding="utf-8",
        check=True,
    ).stdout.translate(dict.fromkeys(map(ord, "ˈˌ")))
    return {word: [line.split()] for word, line in zip(words, said.splitlines(), strict=True)}


def rows(name, text, language, lexicon_of, out):
    recipe = {
        "corpus": {"train": str(text), "language": language},
        "segmenters": [{"type": "morfessor", "vocab_size": 4000, "dampening": "none"}],
        "marking": ["left", "tag"],
        "models": [{"type": "ngram", "order": 3}],
    }
    models = [lm_builder.load_model(out / row.path) for row in lm_builder.run(recipe, out).rows]
    counts = Counter(read_corpus([text], models[0].normalizer).sentences.type_counts())
    lexicon = lexicon_of(counts)
    held_out = set(list(lexicon)[9::10])
    given = {word: variants for word, variants in lexicon.items() if word not in held_out}
    for model in models:
        start = time.process_time()
        found = lm_builder.pronounce(model, given)
        seconds, missed = time.process_time() - start, {entry.word for entry in found.missed}
        new = [word for word in held_out if word in counts]
        cuts = map(str.split, model.tokenizer.mark_words(new))
        rebuilt = sum(
            any(found.rebuilds(units, phones) for phones in lexicon[word])
            for word, units in zip(new, cuts, strict=True)
        )
        running = sum(map(counts.get, given.keys() & counts.keys()))
        yield [
            name,
            f"{found.entries:,}",
            f"`{model.marking.style}`",
            f"{sum(map(len, found.units.values())) / len(found.units):.2f}",
            f"{100 - 100 * len(found.missed) / found.entries:.1f}",
            f"{100 - 100 * sum(counts[word] for word in missed) / running:.2f}",
            f"{100 * rebuilt / len(new):.1f}",
            f"{seconds:.1f}",
        ]


if __name__ == "__main__":
    data = data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        en = ("English", data / "asr/en-ctc/lm-train.txt.xz", "en", english, Path(scratch, "en"))
        hu = (
            "Hungarian",
            data / "text/hu-nerkor/train.txt.xz",
            "hu",
            hungarian,
            Path(scratch, "hu"),
        )
        header = ["language", "entries", "marking", "variants a unit", "entries rebuilt %"]
        header += ["running words %", "held-out words %", "CPU s"]
        print_table(header, [*rows(*en), *rows(*hu)])
