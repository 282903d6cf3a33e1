import contextlib
import gzip
import unicodedata
from itertools import islice
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.support.errors import InputError
from segmentation.analyzer.rules.forms import expand, sample
from segmentation.analyzer.rules.grammar import Grammar

SOURCES = {
    "g.dix": Path(__file__).with_name("sample.dix").read_text(encoding="utf-8"),
    "g.att": "0\t1\tcafé\tcafé\n1\t2\t@P.A.B@\t@P.A.B@\t0.5\n2\t3\t+Pl\t^\n3\t4\t@0@\ts\n"
    "4\t1\t@0@\t@0@\n4\t1.5\n--\n0\t1\t+X\t@_IDENTITY_SYMBOL_@\n1\n",
    "g.tsv": "cafés\tcafé\t<n><pl>\tcafé\ts\tcat__n\ncafé\tcafé\t<n><sg>\tcafé\t\tcat__n\n",
}
SCRAPS = ["", "\n", "\t", " ", "<", "</e>", '<par n="case"/>', "<m/>", "&", '"', "(", "[", "\\"]
SCRAPS += ["*", "nan", "-inf", "1e999", "9" * 5000, "@0@", "@U.A.C@", "^", "--", "<re>", "<p/>"]


def dix(paradigms="", entries="<e><i>a</i></e>"):
    return (
        f'<dictionary><sdefs><sdef n="n"/></sdefs>\n<pardefs>{paradigms}</pardefs>\n'
        f"<section>{entries}</section></dictionary>"
    )


def nested(depth, entry):
    levels = (f'<pardef n="p{n + 1}">{entry.format(n=n)}</pardef>' for n in range(depth))
    paradigms = '<pardef n="p0"><e><i>a</i></e></pardef>' + "".join(levels)
    return dix(paradigms, f'<e><par n="p{depth}"/></e>')


def use(grammar):
    for word in ("cafés", "cats", "12.5", "a b", ""):
        for analysis in grammar.analyze(word):
            assert "".join(analysis.morphs) == word
            assert all(analysis.morphs) or not word
            grammar.generate(analysis.reading)
    list(islice(expand(grammar.rules), 100))
    sample(grammar.rules, 50, seed=0)


@pytest.mark.parametrize("name", SOURCES)
@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_file_works_or_gives_a_clear_error(name, data):
    text = SOURCES[name]
    for _ in range(data.draw(st.integers(1, 3))):
        start = data.draw(st.integers(0, len(text)))
        length = data.draw(st.sampled_from([0, 1, 4, 40, len(text)]))
        text = text[:start] + data.draw(st.sampled_from(SCRAPS)) + text[start + length :]
    with contextlib.suppress(InputError):
        use(Grammar(text, Path(name)))


@settings(max_examples=200)
@given(st.text("1a.-^[]()|*+?\\", max_size=10))
def test_any_regular_expression_works_or_gives_a_clear_error(pattern):
    with contextlib.suppress(InputError):
        use(Grammar(dix(entries=f"<e><re>{pattern}</re></e>"), Path("g.dix")))


@settings(max_examples=100)
@given(
    st.lists(
        st.tuples(
            *[st.sampled_from("0123")] * 2,
            *[st.sampled_from(["@0@", "a", "+X", " ", "b", "^", "@P.A.B@", "@C.A@"])] * 2,
        ),
        max_size=8,
    )
)
def test_any_graph_is_searched_to_an_end(arcs):
    text = "".join("\t".join(arc) + "\n" for arc in arcs) + "0\n2\n"
    with contextlib.suppress(InputError):
        use(Grammar(text, Path("g.att"), surface="output"))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("g.dix", "", "not well-formed"),
        ("g.dix", dix(entries=""), "no <section> holds an entry"),
        ("g.dix", dix(entries='<e><par n="x"/></e>'), "line 3: the paradigm x is not defined"),
        ("g.dix", dix('<pardef n="p"><e><par n="p"/></e></pardef>'), "line 2: .* to itself"),
        ("g.dix", dix(entries='<e><i><s n="v"/></i></e>'), "line 3: the tag v is not defined"),
        ("g.dix", dix(entries="<e><p><l>a</l></p></e>"), "needs one <l> and then one <r>"),
        ("g.dix", dix(entries="<e>a</e>"), "put a in <i>"),
        ("g.dix", dix(entries='<e w="nan"><i>a</i></e>'), "no weight"),
        ("g.dix", dix(entries="<e><re>(a</re></e>"), r"line 3: .* \( without a \)"),
        ("g.dix", dix(entries=f"<e><re>{'(' * 5000}</re></e>"), "hundreds of parts"),
        ("g.dix", '<!DOCTYPE d [<!ENTITY a "aa">]>' + dix(), "entity declarations"),
        ("g.dix", nested(60, '<e><par n="p{n}"/></e>'), "nest more than 50 deep"),
        ("g.dix", nested(40, '<e><par n="p{n}"/><par n="p{n}"/></e>'), "multiply"),
        ("g.att", "0\t1\ta\n1\n", "line 1: expected source, target"),
        ("g.att", "0\t1\t+X\ta\n", "no final state"),
        ("g.tsv", "a\ta\t<n>\ta\t\nab\ta\t<n>\ta\tc\n", "line 2: expected these columns"),
        ("g.txt", "just some words\n", "line 1: expected these columns"),
    ],
    ids=lambda value: value[:30],
)
def test_the_error_names_the_cause(name, text, message):
    with pytest.raises(InputError, match=message):
        Grammar(text, Path(name))


def test_a_binary_transducer_gets_the_command_that_converts_it():
    with pytest.raises(InputError, match="hfst-fst2txt"):
        Grammar.read(Path("analyser.hfstol"))


@pytest.mark.parametrize("name", SOURCES)
def test_a_file_as_users_save_it_reads_like_a_clean_one(name, tmp_path):
    text = unicodedata.normalize("NFD", SOURCES[name]).rstrip("\n").replace("\n", " \r\n\r\n")
    path = tmp_path / f"{name}.gz"
    path.write_bytes(gzip.compress(("\ufeff\r\n" + text).encode()))
    expected = Grammar(SOURCES[name], Path(name)).analyze("cafés")
    assert expected[0].morphs == ["café", "s"]
    assert Grammar.read(path).analyze("cafés") == expected
