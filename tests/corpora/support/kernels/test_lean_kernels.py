import subprocess
import sys

import numpy as np
import pytest
from numba.core.errors import NumbaError

from corpora.support.kernels import lean_kernels
from corpora.support.kernels.lean_kernels import lean_kernel


def test_this_numba_knows_every_option_so_a_lean_kernel_cannot_allocate():
    assert lean_kernels._known_options() == lean_kernels._LEAN_OPTIONS
    with pytest.raises((NumbaError, RuntimeError), match="NRT"):
        lean_kernel(lambda size: np.zeros(size))(3)


def test_an_option_that_numba_has_dropped_is_left_out(monkeypatch):
    monkeypatch.setitem(lean_kernels._LEAN_OPTIONS, "_dropped", True)
    monkeypatch.setattr(lean_kernels, "_known_options", lean_kernels._known_options.__wrapped__)
    assert lean_kernel(lambda values: values[0] + values[1])(np.array([2, 3])) == 5


def test_a_stored_lean_kernel_runs_without_numbas_compiler(tmp_path):
    script = tmp_path / "doubling.py"
    script.write_text(
        "import math, sys\n"
        "from corpora.support.kernels.lean_kernels import lean_kernel\n"
        "@lean_kernel\n"
        "def doubled(value): return 2 * math.log2(value)\n"
        "print(doubled(8.0), 'numba.np.linalg' in sys.modules)\n"
    )
    outputs = [subprocess.check_output([sys.executable, script], text=True) for _ in range(2)]
    assert outputs == ["6.0 True\n", "6.0 False\n"]
