"""The scores as a picture."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import CLEAN, learnable, write
from numpy.testing import assert_allclose

import metrics


@pytest.mark.parametrize(("k", "label"), [("10", "majority"), ("3,5", "k")])
def test_plot_keeps_names_as_text(k, label, run):
    pytest.importorskip("matplotlib")
    run(write(CLEAN, "$x_{^$ <é>.csv"), "-k", k, "--folds", "2", "--plot", "a.svg")
    picture = Path("a.svg").read_text("utf-8")
    assert ">$x_{^$ &lt;é&gt;</text>" in picture and f">{label}</text>" in picture


@pytest.mark.parametrize("k", ["5", "5,9"])
def test_the_plot_shows_the_reports_numbers(k, run, monkeypatch):
    axes, drawn = pytest.importorskip("matplotlib.axes").Axes, []
    monkeypatch.setattr(axes, "errorbar", lambda self, x, *bars, **style: drawn.append(bars))
    monkeypatch.setattr(axes, "legend", lambda self, **style: None)
    out = run(learnable("a.csv"), "--method", "seem", "-k", k, "--json", "--plot", "a.png").out
    for bars, metric in zip(drawn, metrics.METRICS, strict=True):
        scores = [result[metric] for result in json.loads(out)["results"]]
        assert_allclose(np.ravel(bars), np.r_[np.mean(scores, 1), np.std(scores, 1, ddof=1)])
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_a_pdf_embeds_truetype_fonts(run):
    pytest.importorskip("matplotlib")
    run(write(CLEAN), "--method", "br", "--folds", "2", "--plot", "a.pdf")
    assert b"/FontFile2" in Path("a.pdf").read_bytes()
    assert b"/Type3" not in Path("a.pdf").read_bytes()
