"""An untrained monophone model for a `lang` folder, decoded with Kaldi's own programs.

Its acoustic scores are given, not computed, so no audio and no training are needed.
"""

import re
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

needs_kaldi = pytest.mark.skipif(not shutil.which("gmm-init-mono"), reason="needs Kaldi's programs")


def kaldi(command, folder, stdin=""):
    """Run a pipeline in a folder, and give what it prints."""
    done = subprocess.run(
        ["bash", "-euo", "pipefail", "-c", command],
        cwd=folder,
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def read_symbols(path):
    """The symbols of `words.txt` or `phones.txt`, by label."""
    rows = (line.split(" ") for line in path.read_text(encoding="utf-8").splitlines())
    return {int(label): symbol for symbol, label in rows}


class Monophones:
    """Writes `final.mdl`, `tree` and `HCLG.fst` into `folder`, and links `lang` there."""

    def __init__(self, lang, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "lang").symlink_to(Path(lang).resolve())
        self.words = read_symbols(self.folder / "lang" / "words.txt")
        self.run("""
            gmm-init-mono --shared-phones=lang/phones/sets.int lang/topo 1 final.mdl tree
            fsttablecompose lang/L_disambig.fst lang/G.fst | fstdeterminizestar --use-log=true |
                fstminimizeencoded |
                fstcomposecontext --context-size=1 --central-position=0 \\
                    --read-disambig-syms=lang/phones/disambig.int contexts > CLG.fst
            make-h-transducer --disambig-syms-out=marks.int contexts tree final.mdl |
                fsttablecompose - CLG.fst | fstdeterminizestar --use-log=true |
                fstrmsymbols marks.int | add-self-loops --self-loop-scale=0.1 final.mdl > HCLG.fst
        """)
        listed = self.run("show-transitions lang/phones.txt final.mdl")
        self._pdfs = {}
        for phone, state, pdf in re.findall(
            r"= (\S+?)(?:_[BIES])? hmm-state = (\d) pdf = (\d+)", listed
        ):
            self._pdfs.setdefault(phone, {})[int(state)] = int(pdf)

    def run(self, command, stdin=""):
        return kaldi(command, self.folder, stdin)

    def scores(self, said):
        """Log likelihoods with one frame for each HMM state, so three for a phone and five for SIL.

        `said` lists phones; a tuple sounds a little more like its first. In a text, each letter is
        a phone, a space is nothing, `_` is SIL, and `[xy]` is a tuple.
        """
        if isinstance(said, str):
            found = re.findall(r"\[(.+?)\]|(\S)", said)
            said = [tuple(group) or {"_": "SIL"}.get(letter, letter) for group, letter in found]
        width = 1 + max(max(pdfs.values()) for pdfs in self._pdfs.values())
        rows = []
        for options in ((heard,) if isinstance(heard, str) else heard for heard in said):
            for state in sorted(self._pdfs[options[0]]):
                rows.append(np.full(width, -20.0))
                for place, phone in enumerate(options):
                    rows[-1][self._pdfs[phone][state]] = -0.03 * place
        return np.array(rows)

    def decode(self, utterances, options="--beam=30 --lattice-beam=10"):
        """The best units of each utterance, a text or `scores`. Lattices go to `lattices.ark`."""
        archive = ""
        for name, said in utterances.items():
            rows = said if isinstance(said, np.ndarray) else self.scores(said)
            archive += f"{name} [\n" + "\n".join(" ".join(map(str, row)) for row in rows) + " ]\n"
        best = self.run(
            f"latgen-faster-mapped --acoustic-scale=1 {options} final.mdl HCLG.fst ark:- "
            "ark,t:lattices.ark ark,t:-",
            archive,
        )
        rows = map(str.split, best.splitlines())
        return {name: [self.words[int(label)] for label in labels] for name, *labels in rows}

    def ctm(self):
        """The times of the units that `decode` last found, as Kaldi's `get_ctm.sh` finds them."""
        timed = self.run("""
            lattice-1best ark:lattices.ark ark:- |
                lattice-align-words-lexicon lang/phones/align_lexicon.int final.mdl ark:- ark:- |
                lattice-1best ark:- ark:- | nbest-to-ctm ark:- -
        """)
        rows = map(str.split, timed.splitlines())
        return "".join(f"{' '.join(row[:4])} {self.words[int(row[4])]}\n" for row in rows)
