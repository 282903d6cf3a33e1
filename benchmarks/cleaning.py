"""What `clean` keeps, its speed, and its gain: python benchmarks/cleaning.py WORK_FOLDER"""

import json
import lzma
import re
import sys
from pathlib import Path

from builds import texts_of
from harness import LM_BUILDER, data_folder, measure, print_table

from lm_builder import Normalizer, clean, load_model, run

TEXTS, WORK = data_folder() / "text", Path(sys.argv[1]).resolve()
ALPHABETS = {"hu": "aábcdeéfghiíjklmnoóöőpqrstuúüűvwxyz", "fi": "abcdefghijklmnopqrstuvwxyzåäö"}
LOSSES = ("unsure_number", "unspellable", "other_language", "repeat")


def tokens(language):
    path = WORK / f"{language}-tokens.txt"
    path.write_text("\n".join(["<blk>", "|", *ALPHABETS[language]]), encoding="utf-8")
    return path


def kept_by_alphabet(text, language):
    """The share of the words that are in sentences which the alphabet spells."""
    lines = Normalizer(language=language).normalize(text).splitlines()
    letters = {" ", *ALPHABETS[language]}
    kept = sum(len(line.split()) for line in lines if letters.issuperset(line))
    return kept / sum(len(line.split()) for line in lines)


def cleaning_row(corpus, language):
    text = lzma.decompress((TEXTS / corpus / "train.txt.xz").read_bytes()).decode()
    raw, spoken, report = WORK / "raw.txt", WORK / "spoken.txt", WORK / "report.json"
    raw.write_text(text, encoding="utf-8")
    options = ["--language", language, "--tokens", tokens(language), "--report", report]
    timed = measure([*LM_BUILDER, "clean", raw, *options], stdout=spoken)
    counts = json.loads(report.read_text(encoding="utf-8"))
    words = counts["words_in"]
    losses = (counts["causes"].get(cause, {"words": 0})["words"] / words for cause in LOSSES)
    return (
        f"`{corpus}`",
        f"{words:,}",
        *(f"{share:.1%}" for share in (kept_by_alphabet(text, language), counts["kept_share"])),
        *(f"{share:.2%}" for share in losses),
        len(re.findall(r"\d", spoken.read_text(encoding="utf-8"))),
        *(f"{words / seconds:,.0f}" for seconds in (timed.seconds, timed.cpu_seconds)),
        f"{timed.peak_megabytes:.0f}",
    )


def perplexity_rows():
    files = texts_of("hu-nerkor")
    spoken = clean(files["test"], language="hu", tokens=tokens("hu"), keep_repeats=True).sentences
    whole = [sentence for sentence in spoken if "<unk>" not in sentence]
    for label, cleaned in (("`alphabet` alone", False), ("`alphabet` and `clean`", True)):
        recipe = {
            "corpus": {**files, "language": "hu", "alphabet": tokens("hu"), "clean": cleaned},
            "segmenters": {"type": "morfessor", "vocab_size": 4000},
            "models": {"type": "ngram", "order": 6},
        }
        results = run(recipe, WORK / f"run-{cleaned}")
        model = load_model(WORK / f"run-{cleaned}" / results.rows[0].path)
        found = (model.score(test).measures().word_perplexity for test in (spoken, whole))
        yield label, f"{results.corpus['train']['words']:,}", *(f"{one:,.0f}" for one in found)


WORK.mkdir(parents=True, exist_ok=True)
header = ("text", "words", "kept by `alphabet`", "kept by `clean`", *LOSSES, "digits left")
runs = [("hu-nerkor", "hu"), ("fi-tdt", "fi"), ("hu-novels", "hu")]
print_table((*header, "words/s", "words/CPU s", "MB"), (cleaning_row(*one) for one in runs))
print_table(("training text", "words", "test", "its sentences with no gap"), perplexity_rows())
