import csv
import json
import os
import shutil
import unicodedata

import pytest

from lm_builder import InputError, compare, dry_run, load_model, load_results, run
from lm_builder.pipeline.plan import plan_recipe
from lm_builder.pipeline.recipe.loading import load_recipe
from lm_builder.pipeline.steps.segmenter_steps import SegmenterStep


def to_run(recipe, out):
    return [title for title, cached in dry_run(recipe, out) if not cached]


def test_a_run_leaves_results_and_models_that_can_be_moved(recipe_for, hungarian, tmp_path):
    out = tmp_path / "out"
    results = run(recipe_for({"type": "word"}, {"type": "char"}), out)
    stored = json.loads((out / "results.json").read_text(encoding="utf-8"))
    assert load_results(out) == results
    assert stored["best"] == "char_left_ngram-3"  # The word model lacks over 1% of the words.
    assert len({row["test"]["words"] for row in stored["rows"]}) == 1
    with (out / "results.tsv").open(encoding="utf-8") as stream:
        table = list(csv.DictReader(stream, delimiter="\t"))
    assert [float(line["test_oov_rate"]) for line in table] == [
        row.test.oov_rate for row in results.rows
    ]

    row = results.rows[1]
    low, high = row.word_perplexity_interval
    assert low < row.test.word_perplexity < high
    shutil.move(out / row.path, tmp_path / "moved")
    shutil.rmtree(out)
    measures = load_model(tmp_path / "moved").evaluate(hungarian / "test.txt")
    found, recorded = measures.as_dict(), row.test.as_dict()
    assert found.pop("signature") == recorded.pop("signature")
    assert found == pytest.approx(recorded, rel=1e-5)
    for file in (tmp_path / "moved").rglob("*.json"):
        assert str(hungarian) not in file.read_text(encoding="utf-8")


def test_only_what_changed_runs_again(recipe_for, hungarian, tmp_path):
    text = shutil.copy(hungarian / "dev.txt", tmp_path / "train.txt")
    recipe = recipe_for(corpus={"train": str(text)})
    run(recipe, tmp_path)
    assert to_run(recipe, tmp_path) == []
    assert to_run({**recipe, "models": [{"type": "ngram", "order": 2}]}, tmp_path) == [
        "model char_left_ngram-2"
    ]
    before = text.stat()
    text.write_bytes(text.read_bytes().replace(b"a", b"o"))
    os.utime(text, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert len(to_run(recipe, tmp_path)) == 5


def test_text_saved_another_way_gives_the_same_files(recipe_for, hungarian, tmp_path):
    clean = (hungarian / "train.txt").read_text(encoding="utf-8")
    messy = "\ufeff" + unicodedata.normalize("NFD", clean).replace("\n", "\r\n\r\n").rstrip()
    (tmp_path / "messy.txt").write_bytes(messy.encode())
    segmenters = ({"type": "morfessor"}, {"type": "sentencepiece", "vocab_size": 300})
    first = run(recipe_for(*segmenters), tmp_path / "a")
    run(recipe_for(*segmenters, corpus={"train": str(tmp_path / "messy.txt")}), tmp_path / "b")
    for row in first.rows:
        a, b = ((tmp_path / out / row.path / "ngrams.bin").read_bytes() for out in "ab")
        assert a == b


def test_a_failing_row_loses_no_other(recipe_for, hungarian, tmp_path, cli):
    broken = {"type": "sentencepiece", "path": str(hungarian / "dev.txt")}
    (tmp_path / "r.yaml").write_text(json.dumps(recipe_for(broken, {"type": "char"})))
    finished = cli("run", "r.yaml", cwd=tmp_path, status=1)
    assert "not a SentencePiece model" in finished.stderr
    assert "char_left_ngram-3" in finished.stdout
    results = load_results(tmp_path / "runs/r")
    assert (len(results.rows), len(results.failures)) == (1, 1)


def test_an_interrupted_step_leaves_nothing_and_finished_ones_stay(
    recipe_for, tmp_path, monkeypatch
):
    def interrupted(self, folder):
        (folder / "half").touch()
        raise KeyboardInterrupt

    monkeypatch.setattr(SegmenterStep, "compute", interrupted)
    with pytest.raises(KeyboardInterrupt):
        run(recipe_for(), tmp_path)
    left = {(path.name.split("-")[0], path.suffix) for path in (tmp_path / "cache").iterdir()}
    assert left == {("corpus", ""), ("locks", ""), ("segmenter", ".checkpoints")}
    assert to_run(recipe_for(), tmp_path)[0] == "segmenter char"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "no such file"),
        (b"", "empty"),
        ("jó\nkét ház\n".encode("latin2"), "line 1.*encoding"),
        (b"\n\\data\\\nngram 1=1\n\n\\1-grams:\n-1\ta\n\n\\end\\\n", "ARPA"),
        (b"a b\n" + b"x" * 100_000 + b"\n", "line 2.*limit"),
        (b"one sentence\n", "3 different"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_bad_text_gets_one_message_and_no_output(tmp_path, content, message):
    if content is not None:
        (tmp_path / "text.txt").write_bytes(content)
    with pytest.raises(InputError, match=message):
        compare(tmp_path / "text.txt", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_compare_works_on_a_handful_of_lines_and_leaves_its_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "text.txt").write_text("ház kert\nkert ház\nházak\na házban\n", encoding="utf-8")
    results = compare("text.txt", "out", language="hu")
    assert (len(results.rows), results.failures) == (22, {})
    recipe = tmp_path / "out/recipe.yaml"
    assert to_run(recipe, "out") == []
    recipe.write_text(recipe.read_text() + "seed: 3\n")
    with pytest.raises(InputError, match="your own edits"):
        compare("text.txt", "out")


@pytest.mark.parametrize("name", ["results.json", "results.tsv", "report.html"])
def test_another_programs_results_are_not_overwritten(recipe_for, tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="no run wrote"):
        run(recipe_for(), tmp_path)


def test_a_folder_of_texts_leaves_out_dev_test_repeats_and_the_run_itself(hungarian, tmp_path):
    texts = shutil.copytree(hungarian, tmp_path / "texts")
    corpus = {
        "train": [texts, texts / "train.txt"],
        "dev": texts / "dev.txt",
        "test": texts / "test.txt",
    }
    recipe = {"corpus": corpus, "segmenters": {"type": "char"}}
    lines = (texts / "train.txt").read_text(encoding="utf-8").count("\n")
    for _ in range(2):
        results = run(recipe, texts / "out", overrides={"models.0.order": 2})
        assert results.corpus["train"]["sentences"] == lines


def test_characters_that_no_unit_holds_are_listed(recipe_for, tmp_path):
    (tmp_path / "test.txt").write_text("ház Q漢\n", encoding="utf-8")
    row = run(recipe_for(corpus={"test": tmp_path / "test.txt"}), tmp_path / "out").best_row
    assert row.test.oov_rate == 0.5
    assert "漢" in row.segmentation["unseen_characters"]


def test_text_in_the_wrong_form_for_a_model_is_refused(recipe_for, hungarian, tmp_path):
    folder = tmp_path / run(recipe_for({"type": "morfessor"}), tmp_path).best_row.path
    model, lines = load_model(folder), (hungarian / "test.txt").read_text("utf-8").splitlines()
    (tmp_path / "units").write_text("\n".join(map(model.tokenizer.segment, lines)), "utf-8")
    with pytest.raises(InputError, match="already cut"):
        model.evaluate(tmp_path / "units")
    with pytest.raises(InputError, match="lm-builder segment"):
        load_model(folder / "ngrams.bin").evaluate(hungarian / "test.txt")


def test_held_out_sentences_leave_every_source(hungarian, tmp_path):
    sources = [
        {"name": "near", "train": str(hungarian / "dev.txt")},
        {"name": "far", "train": [str(hungarian / "dev.txt"), str(hungarian / "train.txt")]},
    ]
    recipe = {
        "corpus": {"sources": sources},
        "segmenters": {"type": "char"},
        "models": {"type": "ngram", "order": 3},
    }
    corpus = run(recipe, tmp_path).corpus
    assert corpus["test_in_train"] == 0
    assert corpus["sources"]["far"] > corpus["sources"]["near"] > 0


def test_an_alphabet_drops_and_counts_what_it_cannot_spell(recipe_for, tmp_path):
    (tmp_path / "text.txt").write_text("ab ba\nab ác\nb <unk>\n", encoding="utf-8")
    (tmp_path / "tokens.txt").write_text("<blk> 0\n| 1\nA 2\nB 3\n")
    corpus = dict.fromkeys(("train", "dev", "test"), str(tmp_path / "text.txt"))
    recipe = recipe_for(corpus={**corpus, "alphabet": str(tmp_path / "tokens.txt")})
    results = run(recipe, tmp_path / "out")
    assert results.corpus["unspellable_sentences"] == {"train": 1, "dev": 1, "test": 1}
    assert results.corpus["test_in_train"] == 1
    assert results.best_row.morphs == 2


def test_a_sources_own_encoding_is_part_of_the_key(hungarian, tmp_path):
    def recipe(**source):
        sources = [{"name": "a", "train": str(hungarian / "dev.txt"), **source}]
        return {
            "corpus": {"sources": sources, "encoding": "latin2"},
            "segmenters": {"type": "char"},
        }

    keys = {
        plan_recipe(load_recipe(r), tmp_path).corpus.key
        for r in (recipe(), recipe(encoding="utf-8"))
    }
    assert len(keys) == 2


def test_gold_morphs_add_boundary_f1(recipe_for, tmp_path):
    (tmp_path / "gold.tsv").write_text("házban\tház @@ban\n", encoding="utf-8")
    row = run(recipe_for(gold=str(tmp_path / "gold.tsv")), tmp_path / "out").best_row
    assert row.boundary_f1 == pytest.approx(2 * 1 / (5 + 1))


def test_real_hungarian_needs_subwords(data, tmp_path):
    corpus = {
        part: str(data / f"text/hu-nerkor/{part}.txt.xz") for part in ("train", "dev", "test")
    }
    recipe = {
        "corpus": {**corpus, "language": "hu"},
        "segmenters": [{"type": "word"}, {"type": "morfessor", "corpus_weight": 0.3}],
        "models": [{"type": "ngram", "order": 3}],
    }
    results = run(recipe, tmp_path)
    word, morph = (row.test for row in results.rows)
    assert round(results.corpus["train"]["words"], -3) == 683_000
    assert word.oov_rate == pytest.approx(0.125, abs=0.003)
    assert morph.oov_rate < 0.0005
