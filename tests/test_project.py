"""What the project promises of itself: one file that works alone, the layout, and the manual."""

import ast
import importlib.util
import re
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import FLARE, ROOT, dataset, not_on_windows

import seem
import seem_cli
from seem_cart import CART


@pytest.mark.parametrize(("path", "module"), [("seem.py", "seem"), ("host/mdc.py", "host.mdc")])
def test_the_file_works_alone(tmp_path, path, module):
    (tmp_path / path).parent.mkdir(exist_ok=True)
    shutil.copy(seem.__file__, tmp_path / path)
    program = f"""if True:
        import pickle, sys, {module} as s
        model = s.SEEM(s.LinearSVM(), k=2).fit([[0], [9]] * 6, [["a", 1], ["b", 2]] * 6)
        print(pickle.loads(pickle.dumps(model)).predict([[9]]).tolist())
        X, y = [[0], [9]] * 6, [0, 1] * 6
        print([method().fit(X, y).score(X, y) for method in (s.BR, s.Majority)])
        print(sorted(set(sys.modules) & {{"sklearn", "scipy", "pandas", "metrics", "seem_cli"}}))
    """
    done = subprocess.run(
        [sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.stdout == "[['b', 2]]\n[1.0, 0.5]\n[]\n", done.stderr


def test_the_file_loads_from_a_path():
    spec = importlib.util.spec_from_file_location("elsewhere", seem.__file__)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    assert module.SEEM(k=2).fit([[0], [9]] * 6, [[0, 1], [2, 3]] * 6).predict([[9]]).tolist() == [
        [2, 3]
    ]


@not_on_windows  # where a link needs privileges
def test_alone_the_command_line_says_what_is_missing(tmp_path):
    shutil.copy(seem.__file__, tmp_path)
    site = Path(np.__file__).parents[1]  # NumPy, but no installed copy of this project
    (tmp_path / "path").mkdir()
    for folder in site.glob("numpy*"):
        (tmp_path / "path" / folder.name).symlink_to(folder)
    program = (
        "import sys, runpy; sys.path.append('path'); runpy.run_path('seem.py', None, '__main__')"
    )
    done = subprocess.run(
        [sys.executable, "-SEc", program], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode and done.stderr.count("\n") == 1 and "seem_cli.py" in done.stderr


MAY_IMPORT = {
    "textbook": "",
    "seem": "",
    "mdknn": "seem",
    "baselines": "seem",
    "metrics": "seem seem_folds",
    "seem_folds": "seem",
    "kram": "seem",
    "seem_cart": "seem",
    "seem_forest": "seem seem_cart",
    "seem_io": "seem seem_folds seem_io",
    "seem_report": "seem seem_folds metrics seem_io seem_report",
}


def test_imports():
    paths = [*ROOT.glob("*.py"), *ROOT.glob("seem_*/*.py")]
    part_of = {path: path.relative_to(ROOT).parts[0].removesuffix(".py") for path in paths}
    ours = set(part_of.values())
    for path, part in part_of.items():
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [alias.name for alias in node.names]
                used = getattr(node, "module", names[0]).split(".")[0]
                if used in ours:
                    assert used in MAY_IMPORT.get(part, used).split(), path
                    assert not [name for name in names if re.match("_[^_]", name)], path
    listed = re.findall(r"(?:py-modules|packages) = (.*)", (ROOT / "pyproject.toml").read_text())
    packaged = {name for names in listed for name in ast.literal_eval(names)}
    assert packaged == ours - {"textbook", "test_seem"}
    assert ours - set(MAY_IMPORT) == {"seem_cli", "test_seem"}  # these may import anything


def test_the_manual_names_all_that_is_public(capsys):
    library, options = (
        (ROOT / "docs" / page).read_text("utf-8") for page in ("library.md", "command-line.md")
    )
    for module in (
        "seem",
        "mdknn",
        "kram",
        "baselines",
        "metrics",
        "seem_cart",
        "seem_forest",
        "seem_io",
        "seem_report",
    ):
        assert [
            name for name in importlib.import_module(module).__all__ if f"`{name}" not in library
        ] == []
    seem_cli.main(["--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help", "--version"}
    assert [flag for flag in flags if f"`{flag}" not in options] == []


def test_the_manuals_code_runs(capsys):
    pytest.importorskip("matplotlib"), pytest.importorskip("sklearn"), pytest.importorskip("pandas")
    shutil.copytree(ROOT / "data", "data")
    names = {}
    for code in re.findall(
        r"```python\n(.*?)```", (ROOT / "docs/library.md").read_text("utf-8"), re.S
    ):
        exec(code, names)
    out = capsys.readouterr().out
    assert re.search(r"\nmine +0\.9", out)
    assert Path("scores.png").stat().st_size > 1000
    assert "flare1 & " in Path("table.tex").read_text()

    X, Y = dataset(80)
    assert (names["NearestRow"]().fit(X, Y.astype(str)).predict(X) == Y.astype(str)).all()
    assert "{'y_side': 'left', 'y_half': 'top', 'y_cross': 'on'}" in out
    assert "['when', 'hour'] [ True]" in out


def test_the_examples(capsys):
    shutil.copytree(ROOT / "data", "data")
    names = runpy.run_path(ROOT / "examples/variants.py", run_name="__main__")
    assert re.search(r"\nmanhattan +0\.9.*\nout of fold +0\.9", capsys.readouterr().out)

    X, Y = dataset(80)
    trace = names["WeightedSEEM"](k=4).fit(X[:70], Y[:70]).trace(X[70:])
    said = seem.SEEM(k=4).fit(X[:70], Y[:70]).trace(X[:70]).labels[0]
    right = (said == Y[:70, [0]])[trace.neighbors]
    for i, distances in enumerate(trace.distances):
        assert trace.eta[0][i] == pytest.approx(np.average(right[i], 0, 1 / distances))

    usual = seem.SEEM(k=4).fit(X[:70], Y[:70]).trace(X[70:])
    found = names["ManhattanSEEM"](k=4).fit(X[:70], Y[:70]).trace(X[70:])
    assert (found.neighbors == abs(X[70:, None] - X[:70]).sum(axis=2).argsort()[:, :4]).all()
    assert (found.neighbors != usual.neighbors).any() and np.isnan(found.distances).all()
    assert not (names["Manhattan"](X, 4).of() == np.arange(80)[:, None]).any()
    assert names["Manhattan"](np.zeros((80, 1)), 10).of().max() > 40  # ties go to either half

    # A full-grown tree is right on all its own rows, so only out-of-fold answers show it erring.
    assert np.min(seem.SEEM(CART(2)).fit(X, Y).trace(X).eta) == 1
    assert 0.3 < np.mean(names["OutOfFoldSEEM"](CART(2)).fit(X, Y).trace(X).eta) < 0.8


def test_the_manuals_call_of_neighbors_is_right_on_rows_sorted_by_label():
    call = re.search(r"`(Neighbors\(.*?\))`", (ROOT / "docs/library.md").read_text("utf-8"))[1]
    Y = np.arange(200)[:, None] // 100
    search = eval(call, {"Neighbors": seem.Neighbors, "X": np.zeros((200, 1)), "Y": Y, "k": 20})
    assert 0.2 < Y[search.of()].mean() < 0.8


def test_the_manuals_commands_on_our_own_files_run(run):
    pytest.importorskip("matplotlib")
    shutil.copytree(ROOT / "data", "data")
    commands = re.findall("python seem.py (data/.*)", (ROOT / "docs/output.md").read_text("utf-8"))
    for command in commands:
        run(*command.split(), "--folds", "2")
    assert all(Path(name).stat().st_size for name in ("table.tex", "scores.png", "out.csv"))


def test_the_readme_shows_what_the_first_command_prints(run):
    shown = re.search(r"```text\n(.*?)```", (ROOT / "README.md").read_text("utf-8"), re.S)[1]
    printed = run(FLARE).out
    shown_lines, printed_lines = (
        re.sub(r"(?m) +\d+\.\d\d$", "", text).splitlines() for text in (shown, printed)
    )
    assert len(re.findall(r"0\.\d{3}", shown)) == 18
    assert shown_lines == printed_lines[: len(shown_lines)]  # all but the seconds


def test_the_readmes_recipe_for_the_file_alone_reads_numbers_or_raises(capsys):
    pytest.importorskip("pandas")
    shutil.copytree(ROOT / "data", "data")
    section = (ROOT / "README.md").read_text("utf-8").split("## With `seem.py` alone")[1]
    code = re.search(r"```python\n(.*?)```", section, re.S)[1]
    names = {}
    exec(code, names)
    assert "'White'" in capsys.readouterr().out
    form = names["form"]
    to_predict = code[code.index("row = ") :]

    def row_of(form):
        names["form"] = form
        exec(to_predict, names)
        return names["row"].to_numpy().tolist()

    as_in_training = names["X"].tail(1).to_numpy().tolist()
    assert row_of(form) == as_in_training
    assert row_of({name: str(cell) for name, cell in form.items()}) == as_in_training
    assert 39.5 in row_of(form | {"age": "39.5"})[0]
    for age in (None, "", "old"):
        with pytest.raises(ValueError, match="age|convert"):
            row_of(form | {"age": age})
    with pytest.raises(KeyError, match="age"):
        row_of({name: cell for name, cell in form.items() if name != "age"})


def test_the_readme_gives_the_scores_on_the_cross(run):
    page = (ROOT / "README.md").read_text("utf-8")
    shown = re.search(r"exact match is (\.\d+) and BR's (\.\d+)", page).groups()
    printed = re.findall(r"\n(?:seem|br) .*?± .*?0(\.\d+) ±", run(ROOT / "data/cross.csv").out)
    assert printed == list(shown)


def test_the_readme_says_where_class_seem_is():
    line = re.search(r"`class SEEM`.*?line ([\d,]+)", (ROOT / "README.md").read_text("utf-8"), re.S)
    source = (ROOT / "seem.py").read_text("utf-8").splitlines()
    assert abs(source.index("class SEEM(Method):") - int(line[1].replace(",", ""))) < 50
