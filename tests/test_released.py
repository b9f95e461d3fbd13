"""The interface that the manual shows. A program that follows it must keep working."""

import importlib
import inspect
import json

import pytest
from helpers import CLEAN, LEARNERS, dataset, write

from baselines import BR
from seem import SEEM, LogisticRegression, SoftmaxRegression
from seem_forest import StackedForest
from seem_io import load
from seem_report import compare

PAIRWISE = {"learner": None, "k": 10, "partners": None}
CHAINS = {"learner": None, "members": 10, "seed": 0}
NEEDED = inspect.Parameter.empty
SIGNATURES = {
    "seem.SEEM": PAIRWISE,
    "seem.LogisticRegression": {"C": 1},
    "seem.LinearSVM": {"C": 1, "seed": 0},
    "seem.SoftmaxRegression": {"C": 1},
    "seem.nearest_neighbors": {"X": NEEDED, "k": NEEDED, "queries": None},
    "mdknn.MDKNN": PAIRWISE,
    **{f"baselines.{name}": {"learner": None} for name in ("BR", "CP", "PAIR")},
    **{f"baselines.{name}": CHAINS for name in ("ECC", "ESC")},
    **{f"baselines.{name}": PAIRWISE for name in ("VOTE", "STACK")},
    "baselines.GMML": {"ridge": None, "t": 0.5, "gamma": None, "rivals": 20, "rounds": 1},
    "baselines.Majority": {},
    "seem.BR": {"learner": None},
    "seem.Majority": {},
    "kram.KRAM": {"method": None, "k": 10, "weighted": True},
    "seem_cart.CART": {"min_samples_split": 10},
    **{
        f"metrics.{name}": {"Y_true": NEEDED, "Y_pred": NEEDED}
        for name in ("hamming_score", "exact_match", "sub_exact_match")
    },
    "metrics.cross_validate": {"model": NEEDED, "X": NEEDED, "Y": NEEDED, "folds": 10, "seed": 0},
    **{f"metrics.{name}": {"a": NEEDED, "b": NEEDED} for name in ("paired_t_test", "wilcoxon")},
    "seem.cramers_v": {"Y": NEEDED},
    "seem_forest.StackedForest": {"trees": 100, "seed": 0, "joint": False},
    "metrics.target_scores": {"Y_true": NEEDED, "Y_pred": NEEDED},
    "seem_io.load": {"path": NEEDED, "targets": None},
    "seem_report.compare": {"methods": NEEDED, "data": NEEDED},
    "seem_cli.main": {"argv": None},
}


@pytest.mark.parametrize("path", SIGNATURES)
def test_names_and_arguments(path):
    module, name = importlib.import_module(path.split(".")[0]), path.split(".")[1]
    public, released = getattr(module, name), SIGNATURES[path]
    assert name in module.__all__
    signature = inspect.signature(public)
    assert list(signature.bind(*released).arguments.items()) == [(n, n) for n in released]
    assert set(signature.bind(**released).arguments) == set(released)
    assert {n: signature.parameters[n].default for n in released} == released
    if isinstance(public, type):
        X, Y = dataset(40, K=(2, 3))
        one = public in LEARNERS
        labels = {"y": Y[:, 1]} if one else {"Y": Y}
        model = public(*released.values()).fit(X=X, **labels)
        assert {n: getattr(model, n) for n in released} == released
        assert model.score(X=X, Y=model.predict(X=X)) == 1
        assert model.n_features_in_ == 5 and len(model.classes_) == (3 if one else 2)


@pytest.mark.parametrize("name", ["Algorithm1", "Neighbors", "Phi", "by_dimension", "sum_over"])
def test_the_names_for_variants(name):
    assert name in importlib.import_module("seem").__all__


def test_probabilities():
    X, Y = dataset(40, K=(2, 3))
    for learner in (LogisticRegression(), SoftmaxRegression()):
        assert learner.fit(X, Y[:, 1]).predict_proba(X=X).shape == (40, 3)
        for method in (SEEM, BR):
            assert [P.shape for P in method(learner).fit(X, Y).predict_proba(X=X)] == [
                (40, 2),
                (40, 3),
            ]


def test_flags_and_json_keys(run):
    names = "seem mdknn br cp ecc esc gmml pair vote stack kram majority".split()
    argv = "--targets last:2 --learner lr -k 3 --partners 1 --folds 2 --seed 1 --nominal city"
    argv += " --drop size --encoding utf-8 --json --method " + ",".join(names)
    report = json.loads(run(write(CLEAN), *argv.split()).out)
    assert report["refused"] == [] and [result["method"] for result in report["results"]] == names
    scores = {"hamming_score", "exact_match", "sub_exact_match"}
    for result in report["results"][1:]:
        assert result.keys() >= {"seconds", *scores} and result["first_method"].keys() == scores
        assert result.items() >= {"data": "a", "learner": "lr", "k": 3}.items()
    assert report["results"][0]["first_method"] == {}
    assert run("a.csv", "--predict", "a.csv", "-o", "b.csv", "--folds", "99").out == ""
    assert "Eq. (6)" in run("a.csv", "--explain", "1").out


def test_trace_and_the_forests_probabilities():
    X, Y = dataset(40, K=(2, 3))
    fields = ("neighbors", "distances", "partners", "labels", "eta", "Z")
    assert SEEM().fit(X, Y).trace(X=X)._fields[:6] == fields
    assert [P.shape for P in StackedForest(2).fit(X, Y).predict_proba(X=X)] == [(40, 2), (40, 3)]


def test_load_and_compare():
    options = dict.fromkeys(["nominal", "drop", "folds", "missing", "test", "scale"])
    options |= dict.fromkeys(["header", "groups", "shuffle", "blank", "numeric"])
    options |= {"labelled_only": False, "encoding": "utf-8", "seed": 0}
    parameters = inspect.signature(load).parameters
    assert {name: parameters[name].default for name in options} == options
    data = load(write(CLEAN), **options)
    assert (data.X.shape, data.Y.shape, data.notes) == ((24, 4), (24, 2), [])
    assert (data.feature_names[0], data.target_names) == ("size", ["y_kind", "y_level"])
    train, test = data.folds[0]
    assert (len(data.folds), len(train), len(test)) == (10, 21, 3)
    assert data.test is None
    for sets in (data, [data], iter([data])):
        report = compare(methods={"br": BR()}, data=sets)
        (result,) = report.results
        assert (
            report.refused == report.notes == []
            and len(result["targets"]["y_kind"]["accuracy"]) == 10
        )
        assert len(result["targets"]["y_kind"]["balanced_accuracy"]) == 10
    assert report.text(per_target=True).startswith(str(report))
    assert list(inspect.signature(report.plot).parameters) == ["path"]


def test_flags_of_the_forest_and_of_reading(run):
    argv = [write(CLEAN), "--method", "forest", "--joint", "--missing", "?", "--scale", "rank"]
    assert "balanced accuracy" in run(*argv, "--test", "a.csv", "--per-target").out
    out = run(*argv, "--predict", "a.csv", "--keep", "city", "--proba").out
    assert out.startswith("city,y_kind,y_level,y_kind=<=50K,")
