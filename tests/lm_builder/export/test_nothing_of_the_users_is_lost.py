from pathlib import Path

import pytest

from lm_builder import (
    ExportOptions,
    InputError,
    export_model,
    load_model,
    pronounce,
    rescore_lattices,
    rescore_nbest,
    run,
    train_segmenter,
    word_error_rate,
)


def test_an_export_replaces_only_its_own_unedited_files(recipe_for, tmp_path):
    model = load_model(tmp_path / run(recipe_for(), tmp_path).best_row.path)
    folder = tmp_path / "exported"
    assert export_model(model, "arpa", folder) == export_model(model, "arpa", folder)
    with pytest.raises(InputError, match="holds an export for arpa"):
        export_model(model, "flashlight", folder)
    (folder / "units.txt").write_text("edited")
    with pytest.raises(InputError, match="own or edited"):
        export_model(model, "arpa", folder)
    assert (folder / "units.txt").read_text() == "edited"


def test_an_export_does_not_replace_what_it_reads(make_model, letters, tmp_path):
    arpa, lang = tmp_path / "arpa", tmp_path / "lang"
    export_model(make_model(), "arpa", arpa)
    export_model(make_model(), "kaldi", lang, ExportOptions(letters))
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    with pytest.raises(InputError, match="also an input"):
        export_model(load_model(arpa / "lm.arpa"), "arpa", arpa, ExportOptions(no_unk=True))
    with pytest.raises(InputError, match="also an input"):
        export_model(make_model(), "kaldi", lang, ExportOptions(phones=lang / "phones.txt"))
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_a_bare_models_segmenter_is_never_written_over(make_model, tmp_path):
    export_model(make_model(), "arpa", tmp_path / "arpa")
    segmenter = tmp_path / "segmenter"
    train_segmenter("char", ["a ház"], output=segmenter)
    model, inside = (
        load_model(tmp_path / "arpa/lm.arpa", None, segmenter),
        next(segmenter.iterdir()),
    )
    for call in (
        lambda: export_model(model, "kenlm", segmenter),
        lambda: pronounce(model, {"a": ["a"]}, inside),
        lambda: rescore_nbest(model, {"u": ["a"]}, lm_weight=1, first_pass_weight=1, output=inside),
        lambda: rescore_lattices(model, ["u", "0 1 a 1,1,", "1", ""], lm_weight=1, output=inside),
    ):
        with pytest.raises(InputError, match="an input"):
            call()


def test_an_export_that_was_stopped_halfway_can_be_repeated(make_model, monkeypatch, tmp_path):
    folder, replace = tmp_path / "arpa", Path.replace
    export_model(make_model("left"), "arpa", folder)

    def stopping(source, target):
        if target == folder / "units.txt":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patched, pytest.raises(KeyboardInterrupt):
        patched.setattr(Path, "replace", stopping)
        export_model(make_model("tag"), "arpa", folder)
    export_model(make_model("tag"), "arpa", folder)
    assert sorted(path.name for path in folder.iterdir()) == ["export.json", "lm.arpa", "units.txt"]
    assert "<w>" in (folder / "units.txt").read_text(encoding="utf-8")


def test_rejoin_does_not_write_over_its_word_list(cli, tmp_path):
    (tmp_path / "words").write_text("kert\n")
    cli("rejoin", "--vocabulary", "words", "--unknown-words", "words", cwd=tmp_path, status=2)
    assert (tmp_path / "words").read_text() == "kert\n"


@pytest.mark.parametrize("text", ["a-one x\na-two y\n", "u1 x\nu2 y\nu2 z\n"])
def test_ids_are_never_scored_as_words_in_silence(tmp_path, text):
    (tmp_path / "text").write_text(text)
    with pytest.raises(InputError, match="--format"):
        word_error_rate(tmp_path / "text", tmp_path / "text")


def test_words_with_plus_signs_are_words(tmp_path):
    (tmp_path / "text").write_text("hívd a +36 számot\nszeretem a c++ nyelvet\n" * 9, "utf-8")
    assert word_error_rate(tmp_path / "text", tmp_path / "text").wer == 0
