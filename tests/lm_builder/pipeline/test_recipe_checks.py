import contextlib
import json

import jsonschema
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from lm_builder import InputError, dry_run
from lm_builder.pipeline.plan import plan_recipe
from lm_builder.pipeline.recipe.bundled import bundled_recipes
from lm_builder.pipeline.recipe.json_schema import recipe_schema
from lm_builder.pipeline.recipe.loading import load_recipe
from lm_builder.pipeline.recipe.overrides import parse_assignments
from lm_builder.pipeline.recipe.starter import write_starter_recipe

RECIPE = """\
corpus:
  train: demo
  language: no
segmenters:
  - type: word
  - type: morfessor
    corpus_weight: [0.1, 1e-2]
marking: [left, tag]
models:
  - type: ngram
    order: [2, 3]
    prune: [0, 1]
"""
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


def written(folder, text):
    (folder / "recipe.yaml").write_text(text, encoding="utf-8")
    return folder / "recipe.yaml"


def row_names(recipe, tmp_path):
    return [row.name for row in plan_recipe(recipe, tmp_path).rows]


def test_lists_sweep_and_a_list_setting_does_not(tmp_path):
    recipe = load_recipe(written(tmp_path, RECIPE))
    assert recipe.settings.corpus.language == "no"
    assert [(model.order, model.prune) for model in recipe.models.values()] == [
        (2, (0, 1)),
        (3, (0, 1)),
    ]
    names = row_names(recipe, tmp_path)
    assert len(set(names)) == 3 * 2 * 2
    assert {"word_left_ngram-2", "morfessor-0.01_tag_ngram-3"} < set(names)


def test_a_list_of_lists_sweeps_and_repeats_are_one_row(tmp_path):
    overrides = {"models.0.prune": [[0], [0, 1], [0]], "models.0.order": 3, "marking": "left"}
    names = row_names(load_recipe(written(tmp_path, RECIPE), overrides), tmp_path)
    assert names[:2] == ["word_left_ngram-3-prune-0", "word_left_ngram-3-prune-0.1"]
    assert len(names) == 6


def test_a_model_can_be_kept_to_some_segmenters(tmp_path):
    path = written(tmp_path, RECIPE + "  - {type: lstm, only: morf*1}\n")
    names = row_names(load_recipe(path, {"marking": "left"}), tmp_path)
    assert [name for name in names if "lstm" in name] == [
        "morfessor-0.1_left_lstm",
        "morfessor-0.01_left_lstm",
    ]
    names = row_names(load_recipe(path, {"models.1.only": "word_tag"}), tmp_path)
    assert [name for name in names if "lstm" in name] == ["word_tag_lstm"]
    with pytest.raises(InputError, match="did you mean word"):
        load_recipe(path, {"models.1.only": "words"})


def test_shared_parts_are_trained_once_and_neural_word_lists_are_capped(recipe_for, tmp_path):
    models = [
        {"type": "lstm"},
        {"type": "interpolate", "neural": {"type": "lstm"}, "ngram": {"order": [2, 3]}},
    ]
    plan = plan_recipe(load_recipe(recipe_for({"type": "word"}, models=models)), tmp_path)
    assert sum(step.kind == "model" for step in plan.steps) == 1 + 2 + 2
    assert all(row.model.units.segmenter.settings.vocab_size for row in plan.rows)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            "corpus_weight",
            "corpus_wieght",
            r"line 7: segmenters.1.corpus_wieght.*mean corpus_weight",
        ),
        ("marking:", "markings:", r"line 8.*did you mean marking"),
        ("language", "langauge", r"line 3.*did you mean language"),
        ("type: word", "type: wrod", r"line 5.*did you mean word"),
        ("type: word", "vocab_size: 3", r"line 5.*needs a `type`"),
        ("[2, 3]", "[2, 0]", r"line 11: models.0.order"),
        ("[2, 3]", "100000", r"line 11: models.0.order"),
        ("[2, 3]", "[]", r"line 11.*empty list"),
        ("language: no", "language: hungarian", r"line 3.*no language code"),
        ("[0, 1]", "0,1", r"line 12.*expected a list"),
        ("left,", "lift,", r"line 8.*'left'"),
        ("demo", "missing.txt", r"line 2.*missing.txt"),
        ("  language", " language", r"line 3: not valid YAML"),
        ("marking: [left, tag]", "seed: 1\nseed: 2", r"line 9.*twice"),
        ("marking: [left, tag]", "memory: plenty", r"line 8: memory"),
        ("marking: [left, tag]", "marker: ab", r"line 8: marker"),
        ("demo", "!!python/object/apply:os.getcwd []", r"line 2: not valid YAML"),
        ("[0.1, 1e-2]", str(list(range(1, 400))), r"limit is 1,000"),
        ("corpus:", BOMB + "corpus:", r"aliases"),
        ("demo", "&loop [*loop]", r"levels deep"),
        ("demo", "[" * 3000, r"levels deep"),
        ("demo", "demo #" + "x" * 300_000, r"at most 200,000 characters"),
        (RECIPE, "", r"not a recipe"),
    ],
    ids=lambda value: value[:16],
)
def test_a_faulty_recipe_is_refused_with_its_line_and_a_remedy(tmp_path, old, new, message):
    with pytest.raises(InputError, match=message):
        load_recipe(written(tmp_path, RECIPE.replace(old, new)))


@settings(max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, len(RECIPE)),
            st.integers(0, 12),
            st.sampled_from(
                [
                    "",
                    *"[]{}:-&*!|\n '\"?~\t\x01é",
                    "null",
                    "{a: 1}",
                    "[[1]]",
                    "1: 2",
                    "!!int x",
                    "9" * 5000,
                ]
            ),
        ),
        min_size=1,
        max_size=3,
    )
)
def test_a_damaged_recipe_gives_a_plan_or_a_clear_error(tmp_path_factory, edits):
    text = RECIPE
    for start, length, insert in edits:
        text = text[:start] + insert + text[start + length :]
    folder = tmp_path_factory.getbasetemp()
    with contextlib.suppress(InputError):
        assert dry_run(written(folder, text), folder / "unused")[0] == ("corpus", False)


def test_files_are_relative_to_the_recipe_but_set_files_to_the_shell(tmp_path, monkeypatch):
    for name in ("recipes/a.txt", "recipes/b.txt", "a.txt", "b.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("ház\n", encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    path = written(tmp_path / "recipes", RECIPE.replace("demo", "a.txt"))
    corpus = load_recipe(path, {"corpus.dev": "b.txt"}).settings.corpus
    assert (corpus.train, corpus.dev) == ((tmp_path / "recipes/a.txt",), (tmp_path / "b.txt",))


def test_assignments_are_yaml_or_else_text():
    values = parse_assignments(["a=[1, 2]", "b=@@", "c=-1.5", "d=true", "e=*.txt", "f=x=y", "g=no"])
    assert values == {
        "a": [1, 2],
        "b": "@@",
        "c": -1.5,
        "d": True,
        "e": "*.txt",
        "f": "x=y",
        "g": "no",
    }
    with pytest.raises(InputError, match="KEY=VALUE"):
        parse_assignments(["seed"])
    with pytest.raises(InputError, match="from 0 to"):
        load_recipe("demo", {"models.order": 3})


def test_the_schema_accepts_our_recipes_and_finds_a_typo(tmp_path):
    schema = json.loads(json.dumps(recipe_schema()))
    write_starter_recipe(tmp_path / "new.yaml", None, None)
    for path in [tmp_path / "new.yaml", *bundled_recipes().values()]:
        jsonschema.validate(yaml.safe_load(path.read_text(encoding="utf-8")), schema)
        assert load_recipe(path).segmenters
    typo = {"corpus": {"train": "a"}, "segmenters": [{"type": "word", "vocab_sise": 3}]}
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(typo, schema)


def test_init_never_replaces_a_file(tmp_path):
    with pytest.raises(InputError, match="already exists"):
        write_starter_recipe(written(tmp_path, RECIPE), None, None)
    assert (tmp_path / "recipe.yaml").read_text() == RECIPE
