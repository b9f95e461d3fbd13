"""The contract of every method: labels, edge cases, errors, arguments and scikit-learn's tools."""

import copy
import datetime
import enum
import inspect
import itertools
import pickle

import numpy as np
import pytest
from helpers import LEARNERS, Centroid, dataset, peak_bytes
from numpy.testing import assert_allclose, assert_array_equal

import metrics
from baselines import BR, CP, ECC, ESC, GMML, PAIR, STACK, VOTE, Majority
from kram import KRAM
from mdknn import MDKNN
from seem import SEEM, LinearSVM, Method, SoftmaxRegression
from seem_cart import CART
from seem_forest import StackedForest

METHODS = [
    SEEM(),
    MDKNN(),
    BR(),
    CP(),
    ECC(members=3),
    ESC(members=2),
    GMML(),
    PAIR(),
    VOTE(),
    STACK(),
    KRAM(),
    Majority(),
    StackedForest(10),
]
METHODS += [SEEM(learner()) for learner in [*LEARNERS[1:], Centroid]]
METHODS += [SEEM(partners=1), MDKNN(Centroid(), partners=1), ECC(CART(), 2), CP(LinearSVM())]


@pytest.fixture(params=METHODS, ids=lambda method: type(method).__name__)
def model(request):
    return copy.deepcopy(request.param)


def test_learns(model):
    X, Y = dataset(400, K=(2, 2, 2), noise=0.1)
    score = model.fit(X[:300], Y[:300]).score(X[300:], Y[300:])
    assert score == pytest.approx(metrics.hamming_score(Y[300:], model.predict(X[300:])))
    assert score < 0.6 if isinstance(model, Majority) else score > 0.75
    assert ([c.tolist() for c in model.classes_], model.n_features_in_) == ([[0, 1]] * 3, 5)


@pytest.mark.parametrize("model", [SEEM(), GMML()], ids=repr)
@pytest.mark.parametrize(
    "names",
    [
        [["a", "a label that is much longer"], ["x", "y"]],
        [[-7, 3], [10, 2**62 + 1]],
        [[-1, 2**63 + 1], [0, 1]],
        [[False, True], [False, True]],
        [[1.0, 2.0], [-1.0, 1.0]],
        [["None", "nan"], [-1, 5]],
        [[False, True], [1, "a"]],
    ],
)
def test_labels_come_back_as_given(model, names):
    def named(codes):
        return [[names[j][c] for j, c in enumerate(row)] for row in codes]

    X, Y = dataset(40, K=(2, 2))
    expected = named(model.fit(X, Y).predict(X))
    assert repr(model.fit(X.tolist(), named(Y)).predict(X).tolist()) == repr(expected)


EDGES = {
    "flat y": lambda X, Y: (X, Y[:, 0]),
    "one dimension": lambda X, Y: (X, Y[:, :1]),
    "two dimensions": lambda X, Y: (X, Y[:, :2].astype(np.uint8)),
    "constant pair": lambda X, Y: (X, Y * [0, 0, 1, 1]),
    "all constant": lambda X, Y: (X, Y * 0 + 4),
    "class of one row": lambda X, Y: (X, np.vstack([Y[1:], [9, 9, 9, 9]])),
    "constant and duplicate features": lambda X, Y: (np.c_[X, X, X * 0, X * 0 + 3], Y),
    "only constant features": lambda X, Y: (X * 0, Y),
    "more features than rows": lambda X, Y: dataset(12, 60),
    "one feature": lambda X, Y: (X[:, :1], Y),
}


@pytest.mark.parametrize("edge", EDGES)
def test_edge_cases(model, edge):
    X, Y = EDGES[edge](*dataset(40))
    predicted = model.fit(X, Y).predict(X)
    assert (predicted.shape, predicted.dtype) == (Y.shape, Y.dtype)
    for y_hat, y in zip(np.atleast_2d(predicted.T), np.atleast_2d(Y.T), strict=True):
        assert set(y_hat) <= set(y)
    assert model.predict(X[:1]).shape == Y[:1].shape
    assert model.predict(X[:0]).shape == model.predict([]).shape == Y[:0].shape
    assert model.score(X, Y + 20) == 0  # classes that training never saw


@pytest.mark.parametrize("method", [SEEM, MDKNN, KRAM, GMML, StackedForest])
def test_errors(method):
    model = method()
    X, Y = dataset(30)
    with pytest.raises(ValueError, match="not fitted"):
        model.predict(X)

    def spoiled(table, value):
        table = table.tolist()
        table[3][1] = value
        return table

    for bad_X, bad_Y, message in [
        *((spoiled(X, value), Y, r"X\[3, 1\]") for value in (np.nan, np.inf, -1e200, None)),
        (spoiled(X, "word"), Y, "numbers"),
        (X[:, 0], Y, "2-D"),
        (X, spoiled(Y, None), r"Y\[3, 1\] is missing"),
        (X, spoiled(Y * 1.0, np.nan), r"Y\[3, 1\] is missing"),
        (X, spoiled(Y.astype(str), np.nan), r"Y\[3, 1\] is missing"),
        (X, spoiled(Y, 0.5), "continuous"),
        (X, [[0]] + Y.tolist()[1:], "one length"),
        (X, Y[1:], "30 rows.*29"),
        (np.ma.masked_greater(X, 1), Y, "masked"),
        (X, np.ma.masked_equal(Y, 1), "masked"),
        (X[:0], Y[:0], "nothing to learn"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(bad_X, bad_Y)
    model.fit(X, Y)
    for bad_X, message in [(X[:, 1:], "4 features.*5"), (spoiled(X, np.nan), "NaN")]:
        with pytest.raises(ValueError, match=message):
            model.predict(bad_X)
    with pytest.raises(ValueError, match="shape"):
        model.score(X, Y[:, :1])
    with pytest.raises(ValueError, match="text with numbers"):
        model.score(X, Y.astype(str))
    with pytest.raises(ValueError, match="missing"):
        model.score(X, spoiled(Y, None))
    for k in [0, -1, 2.5, 30] if "k" in model.get_params() else []:
        with pytest.raises(ValueError, match="^k "):
            model.set_params(k=k).fit(X, Y)
        with pytest.raises(ValueError, match="not fitted"):
            model.predict(X)


def test_repeatable_and_picklable_with_inputs_untouched(model):
    X, Y = dataset(60)
    X.flags.writeable = Y.flags.writeable = False
    before, scratch = pickle.dumps(model.get_params()), X.copy()
    first = model.fit(X, Y).predict(X)
    assert pickle.dumps(model.get_params()) == before
    model.fit(scratch, Y)
    scratch[:] = 0
    assert_array_equal(pickle.loads(pickle.dumps(model)).predict(X), first)


OTHER_VALUES = {
    "learner": Centroid(), "method": CP(), "k": 3, "partners": 1, "members": 3, "seed": 1,
    "weighted": False, "ridge": 100, "t": 1, "gamma": 0.01, "rivals": 1, "rounds": 3,
    "min_samples_split": 40, "trees": 3, "joint": True, "C": 0.01,
}  # fmt: skip
WITHOUT_EFFECT = [(STACK, "k"), (VOTE, "k"), (SoftmaxRegression, "seed")]
CLASSES = [SEEM, MDKNN, BR, CP, PAIR, STACK, VOTE, ECC, ESC, GMML, KRAM, StackedForest, *LEARNERS]


@pytest.mark.parametrize("kind", CLASSES)
def test_every_argument_changes_the_answers(kind):
    X, Y = dataset(3000, noise=1)
    Y = Y[:100, 2] if kind in LEARNERS else Y[:100]
    usual = {"ridge": 30, "gamma": 3} if kind is GMML else {}  # its defaults barely use the metric
    before = kind(**usual).fit(X[:100], Y).predict(X)
    assert_array_equal(kind(**usual).fit(X[:100], Y).predict(X), before)
    for name in inspect.signature(kind).parameters:
        if (kind, name) not in WITHOUT_EFFECT:
            changed = kind(**usual | {name: OTHER_VALUES[name]}).fit(X[:100], Y)
            assert (changed.predict(X) != before).any(), name


@pytest.mark.parametrize(
    "model",
    [ECC(members=0), StackedForest(0), CART(0), GMML(t=2), GMML(0), GMML(rounds=0)],
    ids=repr,
)
def test_bad_arguments(model):
    X, Y = dataset()
    with pytest.raises(ValueError, match="must be"):
        model.fit(X, Y[:, 0])


@pytest.mark.parametrize("model", [KRAM(SEEM), SEEM(CART)], ids=repr)
def test_a_class_in_place_of_an_instance(model):
    with pytest.raises(ValueError, match=r"not the class (\w+); write \1\(\)"):
        model.fit(*dataset())


def test_a_subclass_may_pass_its_other_arguments_on():
    class Mine(SEEM):
        def __init__(self, power=2, **others):
            super().__init__(**others)
            self.power = power

    class Yours(Mine):
        def __init__(self, *arguments, **others):
            super().__init__(*arguments, **others)

    X, Y = dataset()
    model = Yours(3, k=4).set_params(learner__C=2).fit(X, Y)
    assert repr(model) == "Yours(power=3, learner=LogisticRegression(C=2), k=4, partners=None)"
    assert_array_equal(model.predict(X), SEEM(model.learner, 4).fit(X, Y).predict(X))


Side = enum.Enum("Side", "left right")


@pytest.mark.parametrize("names", [list(Side), [1j, 2j], [b"a", 1], [datetime.date.min, 1]])
def test_labels_need_no_order(names):
    X, Y = dataset(K=(2, 2))
    labels = np.array(names, object)[Y]
    predicted = SEEM().fit(X, labels.tolist()).predict(X)
    assert (predicted == np.array(names, object)[SEEM().fit(X, Y).predict(X)]).mean() > 0.99


def test_set_params():
    model = KRAM().set_params(k=3, method__learner__C=2)
    assert model.get_params().items() >= {"k": 3, "method__learner__C": 2}.items()
    with pytest.raises(ValueError, match="no parameter 'C'"):
        model.set_params(C=1)


@pytest.mark.parametrize(
    "model", [VOTE(), Majority(), ECC(Centroid(), 2), BR(CART()), StackedForest(4)], ids=repr
)
def test_ties_do_not_depend_on_the_names_of_the_classes(model):
    (X, Y), T = dataset(100, K=(2, 2, 2), noise=2), dataset(200, seed=1)[0]
    if isinstance(model, ECC):
        Y = Y[:, :1]  # in a longer chain, the class numbers are features
    assert_array_equal(model.fit(X, Y).predict(T), -model.fit(X, -Y).predict(T))


def test_prediction_works_in_blocks():
    model = SEEM().fit(*dataset())
    few, many = (dataset(n)[0] for n in (10_000, 60_000))
    growth = peak_bytes(lambda: model.predict(many)) - peak_bytes(lambda: model.predict(few))
    assert growth < 1.2 * 50_000 * 4 * 8  # the result alone
    assert_array_equal(model.predict(few)[-3:], model.predict(few[-3:]))


@pytest.mark.parametrize(
    "model",
    [SEEM(), STACK(SoftmaxRegression()), SEEM(CART()), BR(), KRAM(), StackedForest(9)],
    ids=repr,
)
def test_predict_proba(model):
    X, Y = dataset()
    Y = Y * [1, 0, -3, 1]
    model, T = model.fit(X, Y), np.vstack([X, 1e4 * X])
    for P, classes, y in zip(
        model.predict_proba(T), model.classes_, model.predict(T).T, strict=True
    ):
        assert P.shape == (len(T), len(classes)) and P.min() >= 0
        assert_allclose(P.sum(axis=1), 1)
        assert_array_equal(classes[P.argmax(axis=1)], y)


def test_predict_proba_is_absent_without_probabilities():
    for model in (SEEM(LinearSVM()), KRAM(CP()), VOTE(), CP(), MDKNN(), LinearSVM()):
        assert not hasattr(model, "predict_proba")


def test_scikit_learn_tools():
    pytest.importorskip("sklearn")
    from sklearn.base import clone
    from sklearn.metrics import make_scorer
    from sklearn.model_selection import GridSearchCV, cross_val_score
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    X, Y = dataset()
    for model in METHODS[:16]:
        assert repr(clone(model)) == repr(model)
        assert make_pipeline(StandardScaler(), clone(model)).fit(X, Y).predict(X).shape == Y.shape
    scores = cross_val_score(SEEM(), X, Y, cv=3)
    assert_allclose(
        cross_val_score(SEEM(), X, Y, cv=3, scoring=make_scorer(metrics.hamming_score)), scores
    )
    for model in (SEEM(), SEEM(LinearSVM())):
        search = GridSearchCV(model, {"k": [5, 7], "learner__C": [1e-6, 2]}, cv=2).fit(X, Y)
        assert search.best_estimator_.learner.C == 2
    assert repr(SEEM(LinearSVM())) == "SEEM(learner=LinearSVM(C=1.0, seed=0), k=10, partners=None)"


def test_frames_and_sparse_matrices():
    pd, sparse = pytest.importorskip("pandas"), pytest.importorskip("scipy.sparse")
    X, Y = dataset()
    frame = pd.DataFrame(X, columns=list("abcde"))
    labels = pd.DataFrame(
        {"i": Y[:, 0], "f": Y[:, 2] * 1.0, "b": Y[:, 1] > 0, "s": Y[:, 3].astype(str)}
    )
    assert list(map(type, SEEM().fit(frame, labels[["i", "f"]]).predict(frame)[0])) == [int, float]
    model = SEEM().fit(frame, labels)
    assert list(map(type, model.predict(frame)[0])) == [int, float, bool, str]
    assert model.score(frame, labels) == pytest.approx(
        metrics.hamming_score(labels, model.predict(X))
    )
    with pytest.raises(ValueError, match="in that order"):
        model.predict(frame[list("bacde")])
    with pytest.raises(ValueError, match="in that order"):
        model.score(frame, labels[list("fibs")])
    with pytest.raises(ValueError, match="missing"):
        model.fit(frame, labels[["i"]].astype("Int64").mask(labels[["i"]] == 0))
    for tables in [(sparse.csr_matrix(X), Y), (X, sparse.csr_matrix(Y))]:
        with pytest.raises(ValueError, match="toarray.*sparse_output=False"):
            model.fit(*tables)


def test_refusals_name_a_frames_column():
    pd = pytest.importorskip("pandas")
    X, Y = dataset(20, 2, K=(2, 2))
    X, Y = pd.DataFrame(X, columns=["age", "pay"]), pd.DataFrame(Y, columns=["u", "v"])
    row_5 = X.index == 5
    for bad_X, bad_Y, message in [
        (X.assign(pay=X.pay.mask(row_5)), Y, r"X\[5, 'pay'\] is missing"),
        (X.assign(pay=X.pay.astype("Float64").mask(row_5)), Y, r"X\[5, 'pay'\] is missing"),
        (X.assign(pay=X.pay.mask(row_5, np.inf)), Y, r"X\[5, 'pay'\] is inf"),
        (X.assign(pay="low"), Y, r"X\[0, 'pay'\] is 'low'; encode"),
        (X.assign(pay=pd.Timestamp(0)), Y, r"X\[0, 'pay'\] is Timestamp"),
        (X, Y.assign(v=Y.v.astype("Int64").mask(row_5)), r"Y\[5, 'v'\] is missing"),
        (X, Y.assign(v=0.5), r"Y\[:, 'v'\] is continuous"),
    ]:
        with pytest.raises(ValueError, match=message):
            BR().fit(bad_X, bad_Y)
    assert BR().fit(X, Y).feature_names_in_.tolist() == ["age", "pay"]
    assert not hasattr(BR().fit(X, Y).fit(X.to_numpy(), Y), "feature_names_in_")


def test_score_and_hamming_score_accept_the_same_labels():
    def outcome(job):
        try:
            return round(job(), 9)
        except ValueError:
            return "refused"

    X, outcomes = np.eye(4), []
    values = [1, 1.0, 0.5, np.inf, True, "1", b"1", None, np.nan, datetime.date(2020, 1, 1), 1j]
    for fitted in ([1] * 4, ["1"] * 4, [b"1"] * 4):
        model = Majority().fit(X, fitted)
        for a, b in itertools.product(values, repeat=2):
            Y = [a, b, a, a]
            outcomes.append(outcome(lambda Y=Y, model=model: model.score(X, Y)))
            predicted = model.predict(X)
            assert outcomes[-1] == outcome(lambda Y=Y, P=predicted: metrics.hamming_score(Y, P)), Y
    assert 0 < outcomes.count("refused") < len(outcomes)


@pytest.mark.parametrize("kind", CLASSES)
def test_a_bad_argument_is_a_value_error(kind):
    X, Y = dataset(30)
    for name, bad in itertools.product(inspect.signature(kind).parameters, ["x", -1.5, {}]):
        if name not in ("weighted", "joint") and (kind, name) not in WITHOUT_EFFECT:
            with pytest.raises(ValueError, match=name):
                kind(**{name: bad}).fit(X, Y[:, 0] if kind in LEARNERS else Y)


@pytest.mark.parametrize("label", [(1, 2), [1], {1}, {"a": 1}])
def test_a_collection_is_no_label(label):
    with pytest.raises(ValueError, match="labels"):
        BR().fit(np.eye(2), [[label, 0], [label, 1]])


@pytest.mark.parametrize("dtype", ["timedelta64[s]", object])
def test_a_missing_duration_is_a_gap(dtype):
    X = np.array([[np.timedelta64(1, "s"), np.timedelta64("NaT", "s")]], dtype)
    with pytest.raises(ValueError, match=r"X\[0, 1\] is missing"):
        BR().fit(X, [0])


@pytest.mark.parametrize("learner", LEARNERS)
def test_a_learner_scores_a_column_as_it_fits_one(learner):
    X, Y = dataset()
    model = learner().fit(X, Y[:, :1])
    assert model.score(X, Y[:, :1]) == model.score(X, Y[:, 0]) > 0.5


@pytest.mark.parametrize("model", [SEEM(), BR(), KRAM(), StackedForest(5)], ids=repr)
def test_scikit_learns_scorers_of_probabilities(model):
    selection = pytest.importorskip("sklearn.model_selection")
    X, Y = dataset(K=(2, 2), noise=0.1)
    assert selection.cross_val_score(model, X, Y, scoring="roc_auc", cv=2).min() > 0.8


@pytest.mark.parametrize("parent", [Method, BR, SEEM])
def test_a_method_with_its_own_proba_keeps_it_whatever_its_learner(parent):
    class Even(parent):
        def __init__(self, learner):
            self.learner = learner

        def _fit(self, X, Y):
            pass

        def _proba(self, X):
            return [np.full((len(X), 2), 0.5)]

    X, Y = dataset(K=(2,))
    assert_allclose(Even(LinearSVM()).fit(X, Y).predict_proba(X)[0], 0.5)


@pytest.mark.parametrize("method", [SEEM, MDKNN])
def test_too_many_pairs_are_refused_unless_partners_cuts_them_down(method):
    X = dataset(12)[0]
    Y = np.random.default_rng(0).integers(2, size=(12, 448))
    with pytest.raises(ValueError, match="100,128 pairs.*partners"):
        method().fit(X, Y)
    assert len(method(Centroid(), partners=1).fit(X, Y).pairs_) <= 448


@pytest.mark.parametrize(("model", "key"), [(SEEM, "partners"), (SEEM, "k"), (GMML, "ridge")])
def test_a_number_has_no_settings_of_its_own(model, key):
    model = model()
    before = model.get_params()
    with pytest.raises(ValueError, match=f"{key} is .*no parameter 'C'"):
        model.set_params(**{f"{key}__C": 3})
    assert model.get_params() == before


def test_a_refusal_names_only_the_columns_that_differ():
    pd = pytest.importorskip("pandas")
    X, Y = dataset(d=40)
    frame = pd.DataFrame(X).add_prefix("c")
    model = Majority().fit(frame, Y)
    for other, said in [
        (frame.rename(columns={"c7": "C7"}), "missing ['c7'], unexpected ['C7']"),
        (frame.drop(columns="c0"), "missing ['c0'], unexpected []"),
        (frame.rename(columns={"c3": "c9", "c9": "c3"}), "['c3', 'c9'] have changed places"),
        (frame.iloc[:, [*range(40), 5]], "missing [], unexpected ['c5']"),
        (frame.iloc[:, :1], "'c10'] and 29 more, unexpected []"),
    ]:
        with pytest.raises(ValueError) as refusal:
            model.predict(other)
        assert said in str(refusal.value) and "c20" not in str(refusal.value)
