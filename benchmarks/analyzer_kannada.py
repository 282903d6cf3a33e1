"""The bundled Kannada grammar: agreement with UniMorph, and coverage before and after growing."""

from collections import defaultdict

from harness import data_folder, print_table

from corpora.corpus import read_corpus
from segmentation.analyzer.analysis import tags_of
from segmentation.analyzer.build import load_analyzer
from segmentation.analyzer.chain import Analyzer
from segmentation.analyzer.rules.grammar import read_source
from segmentation.analyzer.rules.tables import parse_table
from segmentation.analyzer.scores import coverage
from segmentation.analyzer.stems.grow import propose_stems
from segmentation.analyzer.stems.listed import with_stems
from segmentation.analyzer.text.forms import CASED

OUR_TAGS = {
    "N": "n", "V": "verb", "V.PTCP": "verb", "SG": "sg singular", "PL": "pl plural",
    "1": "first_person", "2": "second_person", "3": "third_person",
    "MASC": "masc", "FEM": "fem", "NEUT": "neut", "PST": "past", "PRS": "present nonpast",
    "FUT": "future contingent nonpast", "IMP": "imperative", "NEG": "negative", "COND": "cond",
    "OPT": "optative", "NFIN": "infinitive optative cond", "LGSPEC1": "relative", "LGSPEC2": "dat",
}  # fmt: skip


def agrees(ours, theirs):
    """The same lemma, and a counterpart of each UniMorph feature."""
    own = set(tags_of(ours.reading.partition("+")[0]))
    return ours.lemma == theirs.lemma and all(
        own & set(OUR_TAGS.get(tag, tag.lower()).split()) for tag in theirs.tags
    )


def unimorph_rows(folder):
    """The one-word rows, without those whose form is a pronoun from the table's margin."""
    path = folder / "morph/kannada_unimorph/kan.tsv.xz"
    rows = {row for row in parse_table(read_source(path), path) if " " not in row.form}
    lemmas_of = defaultdict(set)
    for row in rows:
        lemmas_of[row.form].add(row.lemma)
    return [row for row in rows if len(lemmas_of[row.form]) < 10]


def agreement(grammar, rows):
    found = [grammar.analyze(row.form) for row in rows]
    right = [any(agrees(a, row) for a in ours) for ours, row in zip(found, rows, strict=True)]
    listed = {
        (row.lemma, row.tags[0][0])
        for ours, row in zip(found, rows, strict=True)
        if any(a.lemma == row.lemma and a.tags[0][0] == row.tags[0][0].lower() for a in ours)
    }
    known = [
        ok for ok, row in zip(right, rows, strict=True) if (row.lemma, row.tags[0][0]) in listed
    ]
    return f"{sum(right) / len(rows):.1%}", f"{sum(known) / len(known):.1%} of {len(known):,}"


def main():
    folder = data_folder()

    def counts(name):
        return read_corpus([folder / "text" / name], CASED).sentences.type_counts()

    bundled = load_analyzer("kannada").grammar
    test, rows = counts("kn-stories/test.txt.xz"), unimorph_rows(folder)
    table = []
    for corpus in (None, "kn-stories", "kn-bible"):
        stems = propose_stems(bundled, counts(f"{corpus}/train.txt.xz"), 3) if corpus else []
        grammar = with_stems(bundled, stems)
        covered = coverage(
            dict(zip(test, Analyzer(grammar).analyze(list(test)), strict=True)), test
        )
        shares = f"{covered.token_coverage:.1%}", f"{covered.type_coverage:.1%}"
        table.append([corpus or "nothing", f"{len(stems):,}", *shares, *agreement(grammar, rows)])
    header = ["grown on", "new stems", "tokens", "types", f"UniMorph, {len(rows):,} rows"]
    print_table([*header, "UniMorph, known lemmas"], table)


if __name__ == "__main__":
    main()
