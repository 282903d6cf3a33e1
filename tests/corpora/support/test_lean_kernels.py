import numpy as np
import pytest
from numba.core.errors import NumbaError

from corpora.support import lean_kernels
from corpora.support.lean_kernels import lean_kernel


def test_this_numba_knows_every_option_so_a_lean_kernel_cannot_allocate():
    assert lean_kernels._known_options() == lean_kernels._LEAN_OPTIONS
    with pytest.raises((NumbaError, RuntimeError), match="NRT"):
        lean_kernel(lambda size: np.zeros(size))(3)


def test_an_option_that_numba_has_dropped_is_left_out(monkeypatch):
    monkeypatch.setitem(lean_kernels._LEAN_OPTIONS, "_dropped", True)
    monkeypatch.setattr(lean_kernels, "_known_options", lean_kernels._known_options.__wrapped__)
    assert lean_kernel(lambda values: values[0] + values[1])(np.array([2, 3])) == 5
