"""NumPy 1.x on Windows makes 32-bit integers by default. No answer may depend on that."""

import numpy as np
import pytest
from helpers import dataset
from numpy.testing import assert_array_equal

import baselines
import seem
import seem_cart
import seem_forest
from baselines import BR, CP
from seem_cart import CART, sums_between
from seem_forest import StackedForest

DEFAULT_WIDTH = "arange array asarray cumsum empty fromiter full indices ones sum zeros".split()


class NarrowNumPy:
    """NumPy, but a new integer array has 32 bits unless a width was asked for or passed in."""

    def __getattr__(self, name):
        function = getattr(np, name)
        if name not in DEFAULT_WIDTH:
            return function

        def narrow(*args, **options):
            result = function(*args, **options)
            given = [*args, *options.values()]
            given += [a[0] for a in args if isinstance(a, list) and a]
            asked = any(a is np.int64 or isinstance(a, np.ndarray) for a in given)
            return result.astype(np.int32) if result.dtype == np.int64 and not asked else result

        return narrow


def narrow_the_integers(monkeypatch):
    for module in (seem, baselines, seem_cart, seem_forest):
        monkeypatch.setattr(module, "np", NarrowNumPy())


@pytest.mark.parametrize("model", [BR(CART()), CP(CART()), StackedForest(2)], ids=repr)
def test_answers_with_32_bit_integers(model, monkeypatch):
    X, Y = dataset(20_500, 6)
    expected = model.fit(X[:20_000], Y[:20_000]).predict(X)
    narrow_the_integers(monkeypatch)
    assert_array_equal(model.fit(X[:20_000], Y[:20_000]).predict(X), expected)


def test_running_sums_with_32_bit_integers(monkeypatch):
    narrow_the_integers(monkeypatch)
    assert sums_between(np.full(4, 2**30, np.int32), [0], [4]) == 2**32


def test_phi_on_32_bit_codes():
    Y = np.array([[0, 0], [2**16, 0], [0, 2**16 - 1]], np.int32)  # 2**16 × 2**16 wraps to 0
    phi = seem.Phi(Y)
    assert_array_equal(phi.inverse[phi.codes], Y)
