import json

import pytest

from corpora.reading.demo.texts import DEMO_TEXTS
from lm_builder import InputError, clean

ALPHABETS = {"hu": "aábcdeéfghiíjklmnoóöőpqrstuúüűvwxyz", "fi": "abcdefghijklmnopqrstuvwxyzåäö"}


def tokens_file(folder, language):
    path = folder / "tokens.txt"
    path.write_text("\n".join(["<blk>", "|", *ALPHABETS[language]]), encoding="utf-8")
    return path


def test_the_command_prints_sentences_and_counts_by_cause(cli, tmp_path):
    done = cli(
        *("clean", "--language", "hu", "--tokens", tokens_file(tmp_path, "hu")),
        *("--report", tmp_path / "report.json"),
        stdin="<p>1990-ben 25% jött. Ez 東京.</p>\n",
    )
    assert done.stdout == "ezerkilencszázkilencvenben huszonöt százalék jött\nez <unk>\n"
    assert "2 changed: numbers" in done.stderr and "'東京'" in done.stderr
    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    assert report["causes"]["unspellable"]["words"] == 1


def test_files_and_lines_give_the_same(tmp_path):
    lines = ["A Fő u. 2 háza áll.", "Jó."]
    for name, line in zip("ab", lines, strict=True):
        (tmp_path / f"{name}.txt").write_text(line, encoding="utf-8")
    options = {"language": "hu", "abbreviations": {"u.": "utca"}}
    assert clean(lines, **options).sentences == ["a fő utca két háza áll", "jó"]
    clean(tmp_path / "*.txt", tmp_path / "out", **options)
    assert (tmp_path / "out").read_text(encoding="utf-8") == "a fő utca két háza áll\njó\n"


@pytest.mark.parametrize("role", ["output", "report"])
@pytest.mark.parametrize("name", ["text", "tokens", "abbreviations", "like"])
def test_no_input_is_written_over(tmp_path, role, name):
    files = {key: tmp_path / key for key in ("text", "tokens", "abbreviations", "like")}
    for path in files.values():
        path.write_text("a b\n")
    with pytest.raises(InputError, match="is also an input"):
        clean(**files, **{role: files[name]}, language="hu", keep=0.5)
    assert files[name].read_text() == "a b\n"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": 0.5}, "go together"),
        ({"keep": 25, "like": ["a"]}, "such as 0.25"),
        ({"keep": 0.5, "like": ["<p></p>"]}, "cleaning left no word"),
        ({"language": "magyar nyelv"}, "no language code"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        clean(["Jó."], **{"language": "hu", **options})


def test_selection_keeps_the_sentences_like_the_domain_in_their_order():
    options = {"language": "ess", "keep_repeats": True}
    hungarian = clean(DEMO_TEXTS["demo"], **options).sentences
    zulu = clean(DEMO_TEXTS["demo-zu"], **options).sentences
    wanted = [sentence for sentence in zulu[100:] if sentence.count(" ") > 2][:20]
    pool = [*hungarian[:90], *wanted, *hungarian[90:180]]
    selected = clean(pool, like=zulu[:100], keep=0.1, **options)
    assert len(set(selected.sentences) & set(wanted)) >= 17
    assert selected.sentences == [line for line in pool if line in selected.sentences]
    assert selected.report["sentences"] == 20
    assert selected.report["words_out"] == len(" ".join(selected.sentences).split())


@pytest.mark.parametrize(("corpus", "language"), [("hu-nerkor", "hu"), ("fi-tdt", "fi")])
def test_real_text_keeps_its_words_and_no_digit(data, tmp_path, corpus, language):
    tokens = tokens_file(tmp_path, language)
    cleaned = clean(data / "text" / corpus / "dev.txt.xz", language=language, tokens=tokens)
    assert set("".join(cleaned.sentences).replace("<unk>", "")) <= {" ", *ALPHABETS[language]}
    assert cleaned.report["kept_share"] > 0.97
    assert cleaned.report["words_out"] > 0.97 * cleaned.report["words_in"]
