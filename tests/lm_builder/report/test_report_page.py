"""The page as headless Chromium shows it."""

import html
import json
import re
import shlex
import shutil
import subprocess
from xml.etree import ElementTree

import pytest

from lm_builder import run
from lm_builder.report.plots import best_trade_offs

MARKUP = "<img/src=x/onerror=document.title='ran'> =cmd() </script><b>"
PROBE = """<script>addEventListener("load", () => {
  const rows = document.getElementById("results").tBodies[0].rows;
  const column = n => [...rows].map(row => row.cells[n].innerText);
  const headings = [...document.querySelectorAll("#results th")];
  const units = headings.findIndex(cell => cell.innerText === "units"), heading = headings[units];
  const found = {title: document.title, first: rows[0].title, text: document.body.innerText};
  found.headings = headings.map(cell => cell.innerText);
  found.overflow = document.documentElement.scrollWidth - innerWidth;
  found.drawn = [...document.images].map(image => image.naturalWidth > 0);
  found.requests = performance.getEntriesByType("resource").length;
  heading.click(); found.rising = column(units);
  heading.click(); found.falling = column(units);
  document.body.innerHTML = "<pre id=found></pre>";
  document.getElementById("found").textContent = JSON.stringify(found);
})</script>"""


@pytest.fixture(scope="module")
def finished(recipe_for, tmp_path_factory):
    out = tmp_path_factory.mktemp("report")
    (out / "held.txt").write_text(f"a {MARKUP}\nez a ház\n", encoding="utf-8")
    held = dict.fromkeys(("dev", "test"), str(out / "held.txt"))
    recipe = recipe_for(
        {"type": "word", "vocab_size": [95, 2000]},
        {"type": "char"},
        corpus={**held, "normalize": {"drop_punctuation": False, "drop_events": False}},
    )
    return out, run(recipe, out)


def test_the_page_answers_sorts_draws_and_keeps_text_as_text(finished, tmp_path):
    browser = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    out, results = finished
    page = tmp_path / "alone.html"
    page.write_text((out / "report.html").read_text(encoding="utf-8") + PROBE, encoding="utf-8")
    options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking",
               "--window-size=500,800", "--host-resolver-rules=MAP * ~NOTFOUND",
               f"--user-data-dir={tmp_path}/profile"]  # fmt: skip
    shown = subprocess.run(
        [browser, *options, "--dump-dom", page.as_uri()],
        capture_output=True,
        encoding="utf-8",
        timeout=120,
    )
    found = json.loads(
        html.unescape(re.search(r'<pre id="found">(.*?)</pre>', shown.stdout, re.S)[1])
    )
    assert found["text"].startswith(f"Take {results.best}")
    assert found["first"].startswith(results.best)
    assert found["headings"][:3] == ["rank", "segmenter", "vocab size"]
    assert found["overflow"] <= 0
    assert found["title"] == "lm-builder report"
    assert all(word in found["text"] for word in MARKUP.split())
    assert (found["drawn"], found["requests"]) == ([True] * 3, 0)
    units = [f"{number:,}" for number in sorted(row.units for row in results.rows)]
    assert (found["rising"], found["falling"]) == (units, units[::-1])


def test_the_export_command_that_it_gives_works(finished, cli):
    out, _ = finished
    command = re.search(
        r"<pre>lm-builder (export .*?)</pre>", (out / "report.html").read_text(encoding="utf-8")
    )
    cli(*shlex.split(html.unescape(command[1])), cwd=out)
    assert (out / "export/G.fst").stat().st_size


def test_plots_are_saved_and_the_tsv_holds_no_corpus_text(finished):
    out, _ = finished
    for name in ("strength", "size", "oov"):
        assert ElementTree.parse(out / f"plots/{name}.svg").getroot().tag.endswith("svg")
    assert re.fullmatch(r"[\w./+\-\t\n]+", (out / "results.tsv").read_text(encoding="utf-8"))


def test_best_trade_offs_are_the_rows_that_nothing_dominates(finished):
    rows = finished[1].rows
    undominated = [
        row
        for row in rows
        if not any(
            o.ngrams < row.ngrams and o.dev.word_perplexity <= row.dev.word_perplexity for o in rows
        )
    ]
    assert best_trade_offs(rows) == sorted(undominated, key=lambda row: row.ngrams)
