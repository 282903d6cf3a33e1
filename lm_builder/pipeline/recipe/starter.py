"""The commented recipe and the example texts that `lm-builder init` writes."""

import json
from pathlib import Path

from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.support.errors import InputError
from corpora.support.files import write_text
from lm_builder.pipeline.recipe.corpus_settings import as_seen_from

_TEMPLATE = """\
# Every segmenter, marking and model combine into one row. A list sweeps.
# For completion in an editor, run `lm-builder schema > recipe.schema.json` and
# begin this file with "# yaml-language-server: $schema=recipe.schema.json".
corpus:
  train: {train}  # a file, folder, glob or list, relative to this recipe
  language: {language}  # for casing and graphemes
  # dev: dev.txt  # dev and test are held out from train unless you name them
  # test: test.txt
  # format: kaldi  # or tsv, csv, jsonl, conllu; `column` names the text
  # alphabet: tokens.txt  # drop sentences that the acoustic model cannot spell

segmenters:
  - type: word  # the baseline; vocab_size keeps the commonest words
  - type: morfessor
    corpus_weight: [0.1, 0.3]  # higher gives longer morphs; or set vocab_size
  - type: fitted  # Morfessor's morphs, cut to suit an n-gram model; usually the best
    search: true  # find vocab_size on dev; or list sizes, such as [250, 1000, 4000]
  - type: sentencepiece
    vocab_size: [250, 1000, 4000]  # a ceiling; or `path` to an acoustic model's .model

marking: [left, tag]  # ház +ak, and <w> ház ak <w>; or right, both, sentencepiece

models:
  - type: ngram
    order: 6
    # max_ngrams: 1000000  # the best model of at most this size
    # max_bytes: 20M  # or of at most this file size
  # - type: lstm  # or transformer, interpolate, augmented
  #   size: small

# memory: 4G  # the most that the whole run may take
# seed: 0
"""


def write_starter_recipe(path: Path, text: Path | None, language: str | None) -> None:
    """Write a recipe for a text, or for the demo text. An existing file is never replaced."""
    if path.exists():
        raise InputError("already exists; name a new file for the recipe", path)
    train = as_seen_from(path.parent, str(text)) if text else "demo"
    values = {"train": train, "language": language or (None if text else "hu")}
    quoted = {key: json.dumps(value, ensure_ascii=False) for key, value in values.items()}
    write_text(path, _TEMPLATE.format(**quoted))


def write_example_texts(folder: Path) -> None:
    """Deal the demo text into `train.txt`, `dev.txt` and `test.txt`. No other text is replaced."""
    lines = DEMO_TEXTS["demo"].read_text(encoding="utf-8").splitlines(keepends=True)
    train = [line for number, line in enumerate(lines) if number % 10 > 1]
    parts = {"train": train, "dev": lines[::10], "test": lines[1::10]}
    texts = {folder / f"{name}.txt": "".join(part) for name, part in parts.items()}
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text.encode():
            raise InputError("already exists; write the examples in an empty folder", path)
    for path, text in texts.items():
        write_text(path, text)
