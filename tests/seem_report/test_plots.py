"""The scores as a picture."""

import json
from pathlib import Path

import numpy as np
import pytest
from helpers import CLEAN, learnable, not_on_windows, write
from numpy.testing import assert_allclose

import metrics


@pytest.mark.parametrize(("k", "label"), [("10", "majority"), ("3,5", "k")])
@not_on_windows  # where no file has this name
def test_plot_keeps_names_as_text(k, label, run):
    pytest.importorskip("matplotlib")
    run(write(CLEAN, "$x_{^$ <é>.csv"), "-k", k, "--folds", "2", "--plot", "a.svg")
    picture = Path("a.svg").read_text("utf-8")
    assert ">$x_{^$ &lt;é&gt;</text>" in picture and f">{label}</text>" in picture


@pytest.mark.parametrize("k", ["5", "9,5"])
def test_the_plot_shows_the_reports_numbers(k, run, monkeypatch):
    axes, drawn = pytest.importorskip("matplotlib.axes").Axes, []
    monkeypatch.setattr(axes, "errorbar", lambda self, x, *bars, **style: drawn.append(bars))
    monkeypatch.setattr(axes, "legend", lambda self, **style: None)
    out = run(learnable("a.csv"), "--method", "seem", "-k", k, "--json", "--plot", "a.png").out
    for bars, metric in zip(drawn, metrics.METRICS, strict=True):
        results = json.loads(out)["results"][::-1]  # by rising k
        scores = [result[metric] for result in results]
        means = np.average(scores, 1, results[0]["test_rows"])
        assert_allclose(np.ravel(bars), np.r_[means, np.std(scores, 1, ddof=1)])
    assert Path("a.png").read_bytes().startswith(b"\x89PNG")


def test_a_pdf_embeds_truetype_fonts(run):
    pytest.importorskip("matplotlib")
    run(write(CLEAN), "--method", "br", "--folds", "2", "--plot", "a.pdf")
    assert b"/FontFile2" in Path("a.pdf").read_bytes()
    assert b"/Type3" not in Path("a.pdf").read_bytes()


def test_no_two_methods_look_alike_in_a_plot_of_k(run, monkeypatch):
    figure, saved = pytest.importorskip("matplotlib.figure").Figure, []
    to_rgb = pytest.importorskip("matplotlib.colors").to_rgb
    monkeypatch.setattr(figure, "savefig", lambda self, *_, **__: saved.append(self))
    run(write(CLEAN), "--method", "all", "-k", "2,3", "--test", "a.csv", "--plot", "a.png")
    handles, _ = saved[0].axes[0].get_legend_handles_labels()
    lines = [handle[0] if isinstance(handle, tuple) else handle for handle in handles]
    assert len({(to_rgb(line.get_color()), line.get_linestyle()) for line in lines}) == 13
    assert saved[0].texts[0].get_text().startswith("Scores on one fold;")
