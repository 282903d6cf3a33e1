"""Every command is run with each of its outputs aimed at each of its inputs."""

import inspect
import os
import random
import re
import shutil
import tarfile
import typing
from pathlib import Path

import numpy as np
import pytest
import typer

from corpora.support.errors import InputError
from lm_builder.cli.app import app

# `<name` is an input, which the `files` fixture makes, and `>name` is an output. Between them,
# a command's lines use each of its options that takes a path. Only lines with an output are run.
CASES = {
    "run": [
        "<recipe.yaml --out >out --cache >cache --set corpus.train=<train.txt --set gold=<gold.txt"
    ],
    "build": [
        "<train.txt <texts --dev <dev.txt --test <test.txt --tokens <tokens.txt --out >out "
        "--dev-emissions <dev.npz --dev-reference <reference.txt --cache >cache"
    ],
    "compare": ["<train.txt --dev <dev.txt --test <test.txt --out >out"],
    "init": [">new.yaml --text <train.txt"],
    "recipes": [""],
    "schema": [""],
    "inspect": ["<train.txt"],
    "normalize": ["<train.txt"],
    "clean": [
        "<train.txt <texts --language hu --tokens <tokens.txt --abbreviations <forms.tsv "
        "--like <dev.txt --keep 0.5 --output >out.txt --report >report.json"
    ],
    "segmenter train": [
        "char <texts --out >out",
        "crf <train.txt --set annotations=<gold.txt --out >out",
    ],
    "segmenter eval": ["<segmenter <gold.txt"],
    "segment": ["<model <train.txt"],
    "analyzer analyze": ["<forms.tsv <train.txt --tagger <tagger"],
    "analyzer generate": ["<forms.tsv"],
    "analyzer build": [
        "<analyzer --corpus <train.txt --out >out",
        "<forms.tsv --grow <train.txt --stems <gold.txt --out >out",
    ],
    "analyzer eval": ["<forms.tsv <forms.tsv --text <train.txt"],
    "tagger train": ["<tagged.txt -o >out"],
    "tagger tag": ["<tagger <train.txt"],
    "tagger eval": ["<tagger <tagged.txt"],
    "ngram train": [
        "<train.txt --max-ngrams 999 --dev <dev.txt --units <tokens.txt --output >out.arpa"
    ],
    "ngram prune": ["<model --max-ngrams 99 --dev <dev.txt --output >out.arpa"],
    "ngram mix": ["<model <lm.arpa --dev <dev.txt --output >out.arpa"],
    "ppl": ["<lm.arpa <test.txt --segmenter <segmenter"],
    "generate": ["<model"],
    "adapt": ["<model <train.txt --dev <dev.txt --tokens <tokens.txt --output >out"],
    "transcribe": [
        "<model <texts --dev-audio <texts --dev-reference <reference.txt --hotwords <dev.txt",
        "<lm.arpa <texts --segmenter <segmenter --second-pass <model",
    ],
    "decode": [
        "<model <emissions.npz --tokens <tokens.txt --nbest 2 --dev-emissions <dev.npz "
        "--dev-reference <reference.txt --hotwords <dev.txt --ac-cost >ac.txt --lm-cost >lm.txt",
        "<lm.arpa <emissions.npz --tokens <tokens.txt --segmenter <segmenter "
        "--lexicon <lexicon.txt --second-pass <model --nbest 2 --ac-cost >ac.txt",
    ],
    "rescore": [
        "<model <nbest.txt --ac-cost <ac-costs.txt --lm-cost <lm-costs.txt "
        "--dev-reference <reference.txt --output >out.txt",
        "<lm.arpa <nbest.txt --segmenter <segmenter --format lattice --words <tokens.txt "
        "--lm-weight 1 --output >out.txt",
    ],
    "wer": [
        "<reference.txt <said.txt --against <other.txt --vocabulary <train.txt "
        "--speakers <speakers.txt --report >report.html",
        "<reference.txt <said.txt --vocabulary <model --report >report.html",
    ],
    "export": [
        "<model --to kaldi --lexicon <lexicon.txt --phones <phones.txt --output >out",
        "<lm.arpa --to flashlight --segmenter <segmenter --tokens <tokens.txt --output >out",
    ],
    "pronounce": [
        "<model <lexicon.txt --output >out.txt --missed >missed.tsv",
        "<lm.arpa <lexicon.txt --segmenter <segmenter --output >out.txt",
    ],
    "rejoin": ["<said.txt --vocabulary <train.txt --unknown-words >unknown.txt"],
}
TOKENS = ["<blk>", "|", *"aábcdeéfghiíjklmnoóöőpqrstuúüűvwxyz"]
PLACE = re.compile(r"([<>])([\w.-]+)")


def commands_below(command, names=()):
    if not hasattr(command, "list_commands"):
        return {" ".join(names): command}
    return {
        name: found
        for part in command.list_commands(None)
        for name, found in commands_below(command.get_command(None, part), (*names, part)).items()
    }


COMMANDS = commands_below(typer.main.get_command(app))


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_and_path_option_has_a_case(name):
    assert name in CASES, "add the command to CASES"
    types = typing.get_type_hints(inspect.unwrap(COMMANDS[name].callback))
    used = " ".join(CASES[name]).split()
    for parameter in COMMANDS[name].params:
        if "Path" in str(types[parameter.name]) and parameter.opts[0].startswith("-"):
            assert set(parameter.opts) & set(used), f"add {parameter.opts[0]} to CASES"


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    stored, folder = tmp_path_factory.mktemp("stored"), tmp_path_factory.mktemp("files")
    with tarfile.open(Path(__file__).parents[2] / "stored/version-1.tar.xz") as archive:
        archive.extractall(stored, filter="data")
    for path in (*stored.glob("*.t[xs][tv]"), stored / "tagger", stored / "export/lm.arpa"):
        shutil.move(path, folder)
    shutil.move(stored / "models/models/char_left_ngram-2", folder / "model")
    shutil.copytree(folder / "model/segmenter", folder / "segmenter")
    hybrid = stored / "segmenters/models/hybrid-forms_left_ngram-2/segmenter"
    shutil.move(hybrid, folder / "analyzer")
    (folder / "texts").mkdir()
    texts = {
        "texts/a.txt": "a vár áll\n",
        "recipe.yaml": "corpus: {train: dev.txt}\nsegmenters: {type: char}\n",
        "tokens.txt": "".join(f"{token} {number}\n" for number, token in enumerate(TOKENS)),
        "lexicon.txt": "".join(f"{letter} {letter}\n" for letter in TOKENS[2:]),
        "phones.txt": "a\n",
        "nbest.txt": "u1-1 a\nu1-2 az\n",
        "speakers.txt": "u1 anna\nu2 anna\n",
        **dict.fromkeys(("reference.txt", "said.txt", "other.txt"), "u1 a\nu2 az\n"),
        **dict.fromkeys(("ac-costs.txt", "lm-costs.txt"), "u1-1 1\nu1-2 2\n"),
    }
    for name, text in texts.items():
        (folder / name).write_text(text, encoding="utf-8")
    frames = np.log(0.9 * np.eye(len(TOKENS))[[0, 2, 0, 0]] + 0.1 / len(TOKENS))
    for name in ("emissions.npz", "dev.npz"):
        np.savez(folder / name, u1=frames, u2=frames)
    return folder


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def targets_in(path, chance):
    """An input; and if it is a folder, one of its files and a new name in it."""
    if not path.is_dir():
        return [path]
    inside = sorted(file for file in path.rglob("*") if file.is_file())
    return [path, chance.choice(inside), path / "new"]


def another_name(path, links, chance):
    link = links / f"link-{chance.getrandbits(40)}"
    match chance.choice(["absolute", "dots", "link", "linked folder", "hard link"]):
        case "dots":
            return Path("texts/..", path)
        case "link":
            link.symlink_to(path.absolute())
        case "linked folder":
            link.symlink_to(path.absolute().parent)
            return link / path.name
        case "hard link" if path.is_file() and len(path.parts) == 1:
            os.link(path, link)
        case _:
            return path.absolute()
    return link


@pytest.mark.parametrize(
    ("name", "line"),
    [(name, line) for name in COMMANDS for line in CASES.get(name, ()) if ">" in line],
    ids=lambda value: value[:16],
)
def test_no_output_replaces_an_input_or_another_output(name, line, files, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(files, tmp_path / "files"))
    before, chance = contents(Path()), random.Random(line)
    inputs = [Path(place) for sign, place in PLACE.findall(line) if sign == "<"]
    outputs = [Path(place) for sign, place in PLACE.findall(line) if sign == ">"]
    assert all(path in before for path in inputs)
    for output in outputs:
        targets = [target for path in inputs for target in targets_in(path, chance)]
        targets += [other for other in outputs if other != output and other.suffix]
        for target in targets:
            for aim in (target, another_name(target, tmp_path, chance)):
                words = [word.replace(f">{output}", str(aim)) for word in line.split()]
                arguments = [PLACE.sub(r"\2", word) for word in words]
                # The refusal must be for this cause, and not for a fault in the case.
                with pytest.raises(InputError, match=r"an input|an output|exists|this is a file"):
                    COMMANDS[name].main(arguments, standalone_mode=False)
                    pytest.fail(f"{name} {' '.join(arguments)} was not refused")
                assert contents(Path()) == before, arguments
