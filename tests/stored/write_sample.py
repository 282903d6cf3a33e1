"""Archives a tiny run with every kind of stored folder: python tests/stored/write_sample.py N

Run it once for each new format version N. An archive of a released version is never rewritten.
"""

import shutil
import sys
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

from corpora.reading.demo.texts import DEMO_TEXTS
from lm_builder import Tagger, Weights, export_model, load_model, read_tagged, run
from lm_builder.recognition.saved_weights import save_weights

GOLD = "házban\tház[N]ban[Ine]\nkertben\tkert[N]ben[Ine]\nházak\tház[N]ak[Pl]\nház\tház[N]\n"
TAGGED = "A/DET vár/NOUN áll/VERB\nŐ/PRON vár/VERB\n"
GRAMMAR = "ház\tházban\tN;IN\nház\tházak\tN;PL\nkert\tkertben\tN;IN\nkert\tkertek\tN;PL\n"
SMALL = {"width": 4, "epochs": 1}
NETWORK = {"embedding": 4, "width": 8, "layers": 1, "epochs": 1}
LEARNT = {"annotations": "gold.txt", "ngram_buckets": 16, **SMALL}
SEGMENTERS = [
    {"type": "word"},
    {"type": "sentencepiece", "vocab_size": 80},
    {"type": "morfessor", "categories": [False, True]},
    {"type": "fitted", "vocab_size": 80},
    {"type": "crf", "annotations": "gold.txt"},
    {"type": "bilstm-crf", **LEARNT},
    {"type": "seq2seq", "decoder_width": 4, "network": ["bilstm", "transformer"], **LEARNT},
    {"type": "entropy", **SMALL},
    {"type": "hybrid", "grammar": "forms.tsv", "neural": {"decoder_width": 4, **SMALL}},
]
MODELS = [
    {"type": "ngram", "order": 2},
    {"type": "transformer", "heads": 1, **NETWORK},
    {"type": "interpolate", "neural": NETWORK, "ngram": {"order": 2}},
    {"type": "augmented", "neural": NETWORK, "order": 2, "multiple": 2},
    {"type": "ngram", "order": 3, "max_bytes": "3K"},
]


def write_folders():
    lines = DEMO_TEXTS["demo"].read_text(encoding="utf-8").splitlines(keepends=True)
    texts = {"train.txt": lines[:30], "dev.txt": lines[30:35], "test.txt": lines[35:40]}
    for name, text in (
        texts | {"gold.txt": GOLD, "tagged.txt": TAGGED, "forms.tsv": GRAMMAR}
    ).items():
        Path(name).write_text("".join(text), encoding="utf-8")
    corpus = {name.removesuffix(".txt"): name for name in texts} | {"language": "hu"}
    for name, segmenters, models in [
        ("segmenters", SEGMENTERS, MODELS[:1]),
        ("models", [{"type": "char"}], MODELS),
    ]:
        results = run({"corpus": corpus, "segmenters": segmenters, "models": models}, name)
        assert not results.failures, results.failures
        for folder in ("cache", "plots"):
            shutil.rmtree(Path(name, folder))
        Path(name, "report.html").unlink()
    export_model(load_model(Path(name, results.rows[0].path)), "arpa", "export")
    save_weights(load_model(Path(name, results.rows[0].path)), "acoustic", Weights(0.7, 0.2))
    Tagger.train(read_tagged("tagged.txt")).save(Path("tagger"))


if __name__ == "__main__":
    archive = Path(__file__).resolve().with_name(f"version-{sys.argv[1]}.tar.xz")
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        write_folders()
        with tarfile.open(archive, "x:xz") as tar:
            tar.add(".")
