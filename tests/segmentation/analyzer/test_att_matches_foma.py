import itertools
from pathlib import Path

import pytest

from corpora.support.errors import InputError
from segmentation.analyzer.rules.forms import expand
from segmentation.analyzer.rules.grammar import Grammar

LEXICON = """
Multichar_Symbols +N +V +Sg +Pl +Past +Able @P.NEG.ON@ @D.NEG@
LEXICON Root
@P.NEG.ON@un^:@P.NEG.ON@un^ Verbs ;
Verbs ;
Nouns ;
LEXICON Nouns
cat Noun ; city Noun ; fox Noun ;
LEXICON Verbs
try Verb ; lock Verb ;
LEXICON Noun
+N+Sg:0 # ;
+N+Pl:^s # ;
LEXICON Verb
@D.NEG@+V+Past:@D.NEG@^ed # ;
+V+Able:^able # ;
"""
RULES = """
define Lexicon;
define Spelling [y -> i e || _ "^" s] .o. [y -> i || _ "^" e] .o. [[..] -> e || x "^" _ s];
regex Lexicon .o. Spelling;
"""


def att(*rows, **options):
    text = "".join("\t".join(map(str, row)) + "\n" for row in rows)
    return Grammar(text, Path("grammar.att"), **options)


def foma(program, folder, script):
    (folder / "script").write_text(script)
    program("foma", "-q", "-f", folder / "script")


def flookup(program, binary, words, *options):
    found = {word: set() for word in words}
    output = program("flookup", *options, binary, stdin="\n".join(words) + "\n")
    for word, result in (line.split("\t") for line in output.splitlines() if line):
        found[word] |= {result} - {"+?"}
    return found


def as_foma(reading):
    return reading.replace("<", "+").replace(">", "")


def test_a_two_level_grammar_agrees_with_flookup(program, tmp_path):
    (tmp_path / "lexc").write_text(LEXICON)
    plain = 'define G;\nregex ["^" -> 0].i .o. G .o. ["^" -> 0];'
    script = f"read lexc {tmp_path}/lexc\n{RULES}\nwrite att {tmp_path}/g.att\n{plain}\n"
    foma(program, tmp_path, script + f"save stack {tmp_path}/g.bin\n")
    grammar = Grammar.read(tmp_path / "g.att")
    words = [
        "cat",
        "cats",
        "cities",
        "citys",
        "foxes",
        "foxs",
        "tried",
        "untried",
        "unlockable",
        "lockable",
        "locked",
    ]
    expected = flookup(program, tmp_path / "g.bin", words)
    assert expected["unlockable"] and not expected["untried"]
    assert {w: {as_foma(a.reading) for a in grammar.analyze(w)} for w in words} == expected
    cut = [grammar.analyze(word)[0].morphs for word in ("cities", "foxes", "unlockable")]
    assert cut == [["citie", "s"], ["fox", "es"], ["un", "lock", "able"]]
    assert grammar.generate("city<N><Pl>") == ["cities"]
    assert len(list(expand(grammar.rules))) == 12


def test_every_sequence_of_flags_agrees_with_flookup(program, tmp_path):
    flags = [f"@{operation}.F.{value}@" for operation in "PNRDU" for value in "XY"]
    flags = dict(zip("abcdefghijklm", [*flags, "@R.F@", "@D.F@", "@C.F@"], strict=True))
    choice = " | ".join(f'{letter} "{flag}"' for letter, flag in flags.items())
    script = f'regex [{choice}]+ "+T":0;\nwrite att {tmp_path}/g.att\n'
    foma(program, tmp_path, script + f"save stack {tmp_path}/g.bin\n")
    grammar = Grammar.read(tmp_path / "g.att")
    words = list(map("".join, itertools.product(flags, repeat=3)))
    expected = flookup(program, tmp_path / "g.bin", words)
    assert [word for word in words if bool(grammar.analyze(word)) != bool(expected[word])] == []


def test_identity_arcs_copy_unknown_letters(program, tmp_path):
    foma(program, tmp_path, f'regex [? - s - "+Pl"]+ "+Pl":s;\nwrite att {tmp_path}/g.att\n')
    grammar = Grammar.read(tmp_path / "g.att")
    assert [analysis.reading for analysis in grammar.analyze("őzs")] == ["őz<Pl>"]
    assert grammar.generate("őz<Pl>") == ["őzs"]


def test_weights_add_up_and_rank_the_readings():
    grammar = att(
        (0, 1, "a", "a", 1), (1, 2, "[X]", "@0@", 1), (1, 3, "[Y]", "@0@", 2), (2, 5), (3,)
    )
    assert [(a.reading, a.weight) for a in grammar.analyze("a")] == [("a<Y>", 3), ("a<X>", 7)]


def test_an_epsilon_cycle_is_not_followed_round():
    grammar = att((0, 1, "a", "a"), (1, 2, "+X", "@0@"), (2, 1, "+Y", "@0@", -1), (2,))
    assert [analysis.reading for analysis in grammar.analyze("a")] == ["a<X>"]


def test_endless_ambiguity_is_refused():
    grammar = att((0, 0, "+X", "a"), (0, 0, "+Y", "a"), (0,))
    with pytest.raises(InputError, match="more than 200,000 steps"):
        grammar.analyze("a" * 60)


def test_another_boundary_symbol_and_a_stated_side():
    rows = (0, 1, "a", "A"), (1, 2, ">", "@0@"), (2, 3, "b", "B"), (3,)
    with pytest.raises(InputError, match="set `surface`"):
        att(*rows)
    assert att(*rows, boundary=">", surface="input").analyze("ab")[0][1:3] == ("AB", (1,))
