import itertools
import json
import os
import shutil
import tarfile
from pathlib import Path

import pytest

from lm_builder import InputError, dry_run, load_model, load_results, run

LINES = [
    f"a {thing} {state}" for thing in ("ház", "kert", "vár") for state in ("áll", "szép", "új")
]
OUT, MODEL = Path("out"), Path("out/models/char_left_ngram-2")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # Drawing takes most of the time of so small a run.
    monkeypatch.setattr(
        "lm_builder.report.page.write_report",
        lambda results, folder: (folder / "report.html").write_text(str(results.corpus)),
    )
    write("hu/text.txt", *LINES)


def write(name, *lines):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("\n".join(lines) + "\n", encoding="utf-8")


def recipe(train="hu/text.txt", order=2, **more):
    models = {"type": "ngram", "order": order}
    return {"corpus": {"train": train}, "segmenters": {"type": "char"}, "models": models, **more}


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and "cache" not in path.parts)
    return {path.relative_to(folder): path.read_bytes() for path in files}


def test_a_recipes_own_text_may_change_or_move_and_the_users_files_stay():
    run(recipe(), OUT)
    write(MODEL / "notes.txt", "mine")
    write("hu/text.txt", *LINES, *(f"qq {line}" for line in LINES))
    run(recipe(), OUT)
    assert "q" in load_model(MODEL).units
    assert (MODEL / "notes.txt").read_text() == "mine\n"
    Path("hu").rename("moved")
    run(recipe("moved/text.txt"), OUT)
    assert not (OUT / "earlier").exists()


@pytest.mark.parametrize("order", [2, 3])
def test_models_of_another_text_are_replaced_only_on_request(order):
    run(recipe(), OUT)
    before = contents(OUT)
    write("fi/text.txt", *(f"qq {line}" for line in LINES))
    with pytest.raises(InputError, match=r"another text, text\.txt.*--overwrite"):
        run(recipe("fi/text.txt", order), OUT)
    assert contents(OUT) == before
    row = run(recipe("fi/text.txt", order), OUT, overwrite=True).best_row
    assert list((OUT / "models").iterdir()) == [OUT / row.path]
    assert "q" in load_model(OUT / row.path).units


@pytest.mark.parametrize("path", [MODEL / "units.txt", MODEL / "model.json", OUT / "results.tsv"])
def test_an_edited_file_is_replaced_only_on_request(path):
    run(recipe(), OUT)
    original = path.read_bytes()
    path.write_bytes(original + b" ")
    with pytest.raises(InputError, match=f"{path.name}: is your own or edited.*--overwrite"):
        run(recipe(), OUT)
    assert path.read_bytes() == original + b" "
    run(recipe(), OUT, overwrite=True)
    assert path.read_bytes() == original


def test_a_model_that_the_user_put_there_is_not_replaced():
    shutil.copytree("other" / Path(run(recipe(), "other").best_row.path), MODEL)
    with pytest.raises(InputError, match="that no run wrote"):
        run(recipe(), OUT)


@pytest.mark.parametrize("change", [None, "edited", "no cache"])
def test_a_dropped_row_goes_and_is_kept_aside_unless_the_cache_has_it(change):
    run(recipe(order=[2, 3]), OUT)
    if change == "edited":
        write(MODEL / "units.txt", "mine")
    if change == "no cache":
        shutil.rmtree(OUT / "cache")
    before = contents(MODEL)
    run(recipe(order=3), OUT)
    assert [path.name for path in (OUT / "models").iterdir()] == ["char_left_ngram-3"]
    assert contents(OUT / "earlier/1/models" / MODEL.name) == (before if change else {})


def test_a_file_that_the_recipe_reads_is_neither_replaced_nor_removed():
    run(recipe(), OUT)
    write(MODEL / "more.txt", *LINES)
    texts = ["hu/text.txt", MODEL / "more.txt"]
    with pytest.raises(InputError, match="holds an input"):
        run(recipe(texts), OUT, overwrite=True)
    run(recipe(texts, order=3), OUT)
    assert (MODEL / "more.txt").exists()


def released_run():
    with tarfile.open(Path(__file__).parents[2] / "stored/version-1.tar.xz") as archive:
        archive.extractall("stored", filter="data")
    Path("stored/models").rename(OUT)


def test_a_released_run_folder_is_renewed_without_loss():
    released_run()
    before = contents(OUT)
    write(MODEL / "notes.txt", "mine")
    run(recipe(), OUT)
    assert contents(OUT / "earlier/1") == before
    assert list((OUT / "models").iterdir()) == [MODEL]
    assert not list(MODEL.glob("*.arpa.gz"))
    assert (MODEL / "notes.txt").exists()
    assert load_model(MODEL).score(["a ház"]).words.tolist() == [2]


class Killed(BaseException):
    pass


@pytest.mark.parametrize("released", [False, True])
def test_a_run_that_is_killed_at_any_step_of_publishing_is_finished_by_the_next(
    released, monkeypatch
):
    def kill_after(steps, patch):
        """From then on nothing on the disk changes, not even in a `finally`."""
        done = itertools.count()

        def counted(original):
            def change(path, *arguments, **options):
                if "cache" not in Path(path).parts and next(done) >= steps:
                    raise Killed
                return original(path, *arguments, **options)

            return change

        for name in ("replace", "rename", "unlink", "rmdir"):
            patch.setattr(os, name, counted(getattr(os, name)))

    released_run() if released else run(recipe(order=[2, 3]), OUT, cache="cache")
    old = contents(OUT)
    OUT.rename("start")
    write("hu/text.txt", *LINES, "qq")
    run(recipe(), "clean", cache="cache")
    for steps in itertools.count(step=5 if released else 1):
        shutil.rmtree(OUT, ignore_errors=True)
        shutil.copytree("start", OUT)
        with monkeypatch.context() as patch:
            kill_after(steps, patch)
            try:
                run(recipe(), OUT, cache="cache")
                break
            except Killed:
                pass
        run(recipe(), OUT, cache="cache")
        assert contents(OUT / "models") == contents(Path("clean/models"))
        assert load_results(OUT) == load_results("clean")
        assert not released or set(old.values()) <= set(contents(OUT).values())
    assert steps > 15


def test_the_working_folder_as_text_takes_in_none_of_our_files():
    run(recipe(), "finished")
    run(recipe(), "unfinished")
    for path in ("results.json", "results.tsv", "results.tex", "report.html", ".run.json"):
        Path("unfinished", path).unlink()
    shutil.move("unfinished/models/char_left_ngram-2", "a-model")
    write("gold.tsv", "házban\tház @@ban")
    write("other.yaml", "seed: 1")
    write("my-recipe", json.dumps(recipe(".", gold="gold.tsv")))
    for _ in range(2):
        run("my-recipe", ".")
        sources = json.loads(Path("models", MODEL.name, "model.json").read_bytes())["sources"]
        assert [source["name"] for source in sources] == ["text.txt"]


def test_lines_in_memory_give_the_model_of_their_file():
    expected = run(recipe(), "from-file").best_row.test
    assert not any(cached for _, cached in dry_run(recipe({"lines": LINES}), OUT))
    assert not OUT.exists()
    assert run(recipe({"lines": iter(LINES)}), OUT).best_row.test == expected
    assert all(cached for _, cached in dry_run(recipe({"lines": LINES}), OUT))
