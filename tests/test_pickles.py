"""What users stored with a release opens, and gives the answers that it gave then.

Never rewrite a stored file. For a new format, add one: run this file with that release's modules
on the path, and with the oldest NumPy that we allow, since newer ones can open its pickles.

    python tests/test_pickles.py tests/stored/format-8.pickle.gz tests/stored/columns-8.pickle.gz
"""

import gzip
import pickle
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import CLEAN, LEARNERS, changed, dataset, not_on_windows, write
from numpy.testing import assert_allclose

from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM
from seem_forest import StackedForest
from seem_io import load
from seem_report import compare

STORED = sorted(Path(__file__).parent.glob("stored/format-*.pickle.gz"))
NEW_ROWS = "city,size\n" + "".join(f"{c},{x}\n" for c in ("Zürich", "東京") for x in (2, "?", 17.5))
OPTIONS = [{}, {"scale": "rank", "folds": 3}, {"groups": "city", "folds": 2}, {"test": "a.csv"}]


def behaviour(data, model):
    X = data.encode(write(NEW_ROWS, "new.csv"))
    P = model.predict_proba(X)[1] if hasattr(model, "predict_proba") else X
    exact = [model.predict(X).tolist(), [[*test] for _, test in data.folds], data.notes]
    return exact, X, P


def store(path):
    methods = SEEM, MDKNN, BR, CP, PAIR, STACK, VOTE
    models = [method(learner()) for method in methods for learner in LEARNERS]
    models += [ECC(members=2), ESC(members=2), GMML(), Majority(), KRAM(), StackedForest(3)]
    models += [StackedForest(3, joint=True)]
    stored = []
    for i, model in enumerate(models):
        data = load(write(changed("4.25", "?")), **OPTIONS[i % 3 + (i == 2)])
        data.inputs = [Path("a.csv")]
        model.fit(data.X, data.Y)
        stored.append((pickle.dumps((data, model), 4), behaviour(data, model)))
    Path(path).write_bytes(gzip.compress(pickle.dumps(stored, 4), mtime=0))


NEW_CELLS = {
    "born": ["15-Mar-35", "1-Jan-46", "1-Jan-47"],
    "time": ["10:52", "1:02:03", "4:29 PM"],
    "price": ["$1,200", "7", ""],
    "shop": ["Shop 149", "shop 1", ""],
}


def changing_columns(version, libraries):
    """Columns that later releases read in other ways. Some need pandas, polars and pyarrow."""
    i = np.arange(300)
    columns = {
        "dash for cents": [f"{n},- €" for n in i % 90],
        "bare dash": [f"{'-' * (n == 7)}{n}.-" for n in (i % 90).tolist()],
        "diagnoses": [f"{n:03}" if n else "V45" for n in i % 90],
        "salaries": [f"{20 + n},340" for n in i % 60],
        "narrow space": [f"3/{13 + n}/2024, 9:30:00\u202fAM" for n in i % 9],
        "centuries": [f"25/03/{2030 + n}" for n in i % 26],
        "null and word": ["None", None, "Mild"] * 100,
        "number among text": [f"{n},50" if n else 1.234 for n in i % 90],
    }
    if version >= 5:
        columns |= {
            "subjects": (i % 60).tolist(),
            "limits": [{0: "<1", 1: ">2419.6"}.get(n, f"{n}.5") for n in i % 90],
            "more limits than are stored": [f"<{n}" if n < 120 else n + 0.5 for n in i],
            "times and NULL": [f"{500 + n:04}" if n else "NULL" for n in i % 60],
        }
    if version >= 6:
        columns |= {
            "category_id": (i % 8).tolist(),
            "index": (i**2 * 7919 % 1_000_003).tolist(),
            "code for no answer": np.where(i % 20, 20 + i % 60, -999).tolist(),
        }
    if version >= 7:
        columns["subject"] = (i % 12).tolist()
        del columns["index"]  # which is left out
    if not libraries:
        return columns
    pd, pl, pa = map(pytest.importorskip, ["pandas", "polars", "pyarrow"])
    if version == 4:  # later ones refuse these
        columns["lists"] = pd.Series([[n] for n in (i % 3).tolist()])
        columns["arrays"] = pd.Series([np.ones(2) * n for n in i])
    return columns | {
        "bands": pd.cut(pd.Series(i % 90), [0, 18, 65, 100]),
        "declared NA": pd.Categorical(["NA", "EU", None] * 100),
        "shops": pd.Categorical(i % 150),
        "dictionary": pd.arrays.ArrowExtensionArray(pa.array(i % 7).dictionary_encode()),
        "narrow integers": pl.Series([1, 2, None] * 100, dtype=pl.Int8),
    }


def store_columns(path):
    """For each of those columns, its data, its encoder and its X."""
    stored = {}
    for name, x in changing_columns(len(STORED) + 1, libraries=True).items():
        nominal = name if name == "narrow integers" else None
        numeric = name if name == "more limits than are stored" else None
        columns = {name: x, "y_a": ["p", "q"] * 150}
        data = load(columns, nominal=nominal, numeric=numeric, shuffle=True)
        unused = pickle.dumps(data, 4)  # before it has made its encoder
        stored[name] = unused, pickle.dumps(data.encode, 4), data.X
    Path(path).write_bytes(gzip.compress(pickle.dumps(stored, 4), mtime=0))


@pytest.mark.filterwarnings("ignore:the new rows")
@pytest.mark.parametrize("libraries", [False, True])
@pytest.mark.parametrize("version", [4, 5, 6, 7])
def test_a_stored_encoder_gives_the_x_that_its_model_was_trained_on(version, libraries):
    content = (Path(__file__).parent / f"stored/columns-{version}.pickle.gz").read_bytes()
    stored = pickle.loads(gzip.decompress(content))
    for name, x in changing_columns(version, libraries).items():
        data, encode, X = stored[name]
        data = pickle.loads(pickle.dumps(pickle.loads(data)))
        assert_allclose(data.X, X, err_msg=name)
        (header,) = data.features
        for own in (data.encode, pickle.loads(encode)):
            assert_allclose(own({header: x}), X, err_msg=name)


def test_a_stored_encoder_still_lets_a_number_lie_far_outside_its_range():
    content = (Path(__file__).parent / "stored/columns-6.pickle.gz").read_bytes()
    data, encode, _ = pickle.loads(gzip.decompress(content))["subjects"]  # from 0 to 59
    data = pickle.loads(pickle.dumps(pickle.loads(data)))
    for own in (data.encode, pickle.loads(encode)):
        with pytest.warns(UserWarning, match=r"\(590, against 0 to 59\)"):
            assert own({"subjects": [-118, 590]}).tolist() == [[-2], [10]]


@pytest.mark.filterwarnings("ignore:the new rows")
def test_stored_columns_are_read_as_they_were():
    content = (Path(__file__).parent / "stored/columns-3.pickle.gz").read_bytes()
    data, encode, X, X_new = pickle.loads(gzip.decompress(content))
    data = pickle.loads(pickle.dumps(pickle.loads(data)))
    assert X.shape == (300, 153)
    assert_allclose(data.X, X)
    assert_allclose(data.encode(NEW_CELLS), X_new)
    assert_allclose(pickle.loads(encode)(NEW_CELLS), X_new)


@not_on_windows  # format 1 holds the kind of Path of the system that made it
@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_pickle_gives_the_same_answers(path):
    stored = pickle.loads(gzip.decompress(path.read_bytes()))
    assert len(stored) >= 35
    for content, (exact, X, P) in stored:
        opened = pickle.loads(content)
        for data, model in (opened, pickle.loads(pickle.dumps(opened))):
            exact_now, X_now, P_now = behaviour(data, model)
            assert exact_now == exact
            assert_allclose(X_now, X)
            assert_allclose(P_now, P, atol=1e-6)
        assert "majority" in str(compare({"majority": Majority()}, data))
        assert len(data.X) == len(data.Y) == 24
        assert data.test is None or np.array_equal(data.test[0], data.X)  # it is the same file
        assert data.encode({"city": ["東京"], "size": [9]}).shape == (1, len(data.feature_names))


def test_every_stored_format_is_there():
    assert [path.name for path in STORED] == [f"format-{n}.pickle.gz" for n in range(1, 8)]


def test_a_pickle_holds_no_path_object_and_still_guards_its_input():
    content = pickle.dumps(load(write(CLEAN), test=write(CLEAN, "b.csv")))
    assert b"pathlib" not in content
    data = pickle.loads(content)
    assert data.path == Path("a.csv")
    with pytest.raises(ValueError, match="is an input"):
        compare({"majority": Majority()}, data).write("b.csv")


@pytest.mark.parametrize(
    "model", [BR(), CP(), PAIR(), STACK(), VOTE(), ECC(members=2), GMML(), Majority()], ids=repr
)
def test_a_model_that_needs_no_training_rows_holds_none(model):
    few, many = (len(pickle.dumps(model.fit(*dataset(m, K=(2, 2, 2))))) for m in (300, 3000))
    assert many - few < 1000


if __name__ == "__main__":
    store(sys.argv[1])
    store_columns(sys.argv[2])
