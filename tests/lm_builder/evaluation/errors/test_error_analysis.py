import html
import json
import re
import shutil
import subprocess

import pytest

from corpora.support.errors import InputError
from lm_builder.evaluation.wer import word_error_rate

SAID = {"anna-1": "a házakban lakunk", "anna-2": "jó reggelt", "bob-1": "meg van a vasútállomás"}
HEARD = {"anna-1": "a házakba lakunk", "anna-2": "jó reggelt", "bob-1": "megvan a vasút állomás"}
MARKUP = "<img/src=x/onerror=document.title='ran'> </script>"
PROBE = """<script>
  const shown = () => [...list.children].map(article => article.querySelector("bdi").textContent);
  const choose = (name, value) => {
    form.elements[name].value = value;
    form.dispatchEvent(new Event("input"));
    return shown();
  };
  addEventListener("load", () => {
    const found = {title: document.title, text: document.body.textContent, all: shown()};
    found.requests = performance.getEntriesByType("resource").length;
    const [left, right] = [...list.children[0].children].map(side => side.getBoundingClientRect());
    found.sideBySide = left.top === right.top && left.right <= right.left;
    found.loss = choose("order", "loss");
    found.ending = choose("kind", "wrong_ending");
    choose("kind", "");
    found.searched = choose("text", "VASÚT");
    document.body.innerHTML = "<pre id=found></pre>";
    document.getElementById("found").textContent = JSON.stringify(found);
  })
</script>"""


def kaldi(texts):
    return "".join(f"{name} {text}\n" for name, text in texts.items())


@pytest.mark.parametrize(
    ("said", "heard", "expected"),
    [
        ("házakban", "házakba", [("házakban", "házakba", "wrong_ending")]),
        ("ház", "házakban", [("ház", "házakban", "wrong_ending")]),
        ("házakban", "hazakban", [("házakban", "hazakban", "substitution")]),
        ("a", "az", [("a", "az", "substitution")]),
        ("a vasútállomás", "a vas út állomás", [("vasútállomás", "vas út állomás", "split")]),
        ("e-mail", "e mail", [("e-mail", "e mail", "split")]),
        ("meg van", "megvan", [("meg van", "megvan", "joined")]),
        ("házakban is", "házakba",
         [("házakban", "házakba", "wrong_ending"), ("is", "", "deletion")]),
        ("x házban y", "p ház ban q",
         [("x", "p", "substitution"), ("házban", "ház ban", "split"), ("y", "q", "substitution")]),
        ("on naisia onnaisi", "onnaisia",
         [("on naisia", "onnaisia", "joined"), ("onnaisi", "", "deletion")]),
        ("a", "a b", [("", "b", "insertion")]),
    ],
)  # fmt: skip
def test_each_error_gets_its_kind(said, heard, expected):
    assert [
        found[:3] for found in word_error_rate([said], [heard]).analysis.confusions()
    ] == expected


def test_oov_and_made_up_words_cut_across_the_kinds():
    said, heard = ["új szóval a", "új kert"], ["új szóvel új", "<unk> a"]
    kinds = word_error_rate(said, heard, vocabulary=["a", "kert"]).analysis.by_kind()
    assert (kinds["oov"].errors, kinds["made_up"].errors) == (2, 1)
    assert kinds["made_up"].examples == [("szóval", "szóvel", "wrong_ending", 1)]
    assert "oov" not in word_error_rate(said, heard).analysis.by_kind()


def test_speakers_come_from_a_list_from_the_references_or_from_the_ids():
    def errors(said=SAID, **options):
        speakers = word_error_rate(said, HEARD, **options).analysis.by_speaker()
        return {name: (tally.errors, tally.words) for name, tally in speakers.items()}

    assert errors() == {"anna": (1, 5), "bob": (4, 4)}
    assert errors(speakers={"anna-1": "x", "anna-2": "y", "bob-1": "x"}) == {
        "x": (5, 7),
        "y": (0, 2),
    }
    assert errors([{"id": name, "text": text, "speaker": 7} for name, text in SAID.items()]) == {
        "7": (5, 9)
    }
    with pytest.raises(InputError, match="no speaker for 'anna-2'"):
        errors(speakers={"anna-1": "x"})


def test_the_command_prints_each_view_as_text_and_as_json(cli, write):
    files = write("ref", kaldi(SAID)), write("hyp", kaldi(HEARD))
    views = [
        "--alignments",
        "--confusions",
        "1",
        "--by",
        "kind",
        "--by",
        "speaker",
        "--by",
        "utterance",
    ]
    text = cli("wer", *files, *views).stdout
    assert "REF a házakban lakunk\nHYP a házakba  lakunk\n      S\n" in text
    assert re.search(r"bob +4 +2 +1 +1 +100.00%", text)
    assert re.search(r"one word split +2 +40% +vasútállomás → vasút állomás", text)
    found = json.loads(cli("wer", *files, *views, "--json", "--against", files[0]).stdout)
    assert found["by_utterance"]["anna-1"]["wer"] == 1 / 3
    assert found["by_speaker"]["anna"]["utterances"] == 2
    assert (found["by_kind"]["joined"], found["against"]["by_kind"]["joined"]) == (2, 0)
    assert found["alignments"]["anna-1"][1] == ["házakban", "házakba", "wrong_ending"]
    assert [entry["hypothesis"] for entry in found["confusions"]] == ["házakba"]


def test_the_page_works_offline_and_keeps_text_as_text(tmp_path):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    page = tmp_path / "errors.html"
    word_error_rate(SAID, HEARD, against={**SAID, "anna-2": MARKUP * 3}, report=page)
    page.write_text(page.read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
               "--host-resolver-rules=MAP * ~NOTFOUND", "--window-size=1300,2400",
               f"--user-data-dir={tmp_path}/profile"]  # fmt: skip
    command = [browser, *options, "--dump-dom", page.as_uri()]
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120).stdout
    found = json.loads(html.unescape(re.search(r'<pre id="found">(.*?)</pre>', shown, re.S)[1]))
    assert (found["title"], found["requests"], found["sideBySide"]) == (
        "lm-builder error analysis",
        0,
        True,
    )
    assert found["text"].strip().startswith("These data cannot tell the two systems apart")
    assert MARKUP.split()[0] in found["text"]
    assert (found["all"], found["loss"]) == (
        ["bob-1", "anna-2", "anna-1"],
        ["bob-1", "anna-1", "anna-2"],
    )
    assert (found["ending"], found["searched"]) == (["anna-1"], ["bob-1"])
