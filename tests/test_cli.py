"""The command line: its options, its mistakes, and the predictions that it writes."""

import contextlib
import csv
import io
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from helpers import (
    ARFF,
    CLEAN,
    EXPECTED,
    FLARE,
    HEADER,
    ROOT,
    ROWS,
    dataset,
    learnable,
    not_on_windows,
    text_of,
    write,
)
from numpy.testing import assert_allclose, assert_array_equal

import metrics
import seem_cli
import seem_io
import seem_report
from seem import SEEM
from seem_io import load


def process(*argv, **options):
    return subprocess.run([sys.executable, ROOT / "seem.py", *argv], **options)


def test_flare1(run):
    out = run(FLARE).out
    assert "323 rows, 0 numeric and 10 nominal features, 3 targets" in out
    assert "y_c_class (3), y_m_class (4), y_x_class (2)" in out
    first, again, other = (
        json.loads(run(FLARE, "--json", "--seed", seed).out)["results"] for seed in "001"
    )
    assert [r["method"] for r in first] == ["seem", "br", "majority"]
    assert {"data": "flare1", "learner": "lr", "k": 10}.items() <= first[0].items()
    for result, repeat in zip(first, again, strict=True):
        assert result | {"seconds": 0} == repeat | {"seconds": 0} and result["seconds"] > 0
        for metric in metrics.METRICS:
            scores = result[metric]
            assert len(scores) == 10
            mean = np.average(scores, weights=result["test_rows"])
            assert f"{mean:.3f} ± {np.std(scores, ddof=1):.3f}" in out
    assert first[0]["exact_match"] != other[0]["exact_match"]


@pytest.mark.parametrize("learner", ["softmax", "cart"])
def test_all_methods_in_100_columns(learner, run):
    out = run(
        learnable("a.csv"), "--method", "all", "--learner", learner, "--folds", "2", "--per-target"
    ).out
    assert [line.split()[0] for line in out.splitlines()[5:18]] == list(seem_cli.METHODS)
    assert max(map(len, out.splitlines())) <= 100


def test_k_sweeps_the_methods_that_have_one(run):
    out = run(learnable("a.csv"), "--json", "-k", "3,7", "--method", "mdknn,br").out
    results = json.loads(out)["results"]
    assert [(r["method"], r["k"]) for r in results] == [("mdknn", 3), ("mdknn", 7), ("br", 3)]
    assert results[0]["hamming_score"] != results[1]["hamming_score"]


def test_the_seed_reaches_the_learner(run):
    X, Y = dataset(600, noise=2)
    write(text_of([[*"abcde", "y_1", "y_2", "y_3", "y_4"], *np.c_[X, Y].tolist()]))
    argv = ["a.csv", "--predict", "a.csv", "--method", "br", "--learner", "svm", "--seed"]
    assert run(*argv, "1").out == run(*argv, "1").out != run(*argv, "2").out


@pytest.mark.parametrize(
    ("argv", "words"),
    [
        ("absent.csv", ["absent.csv", "No such file"]),
        pytest.param(".", ["directory"], marks=not_on_windows),
        ("a.csv -k 0", ["-k", "1 or more"]),
        ("a.csv -k 24", ["k = 24", "lower k"]),
        ("a.csv --method svm", ["'svm'", "mdknn"]),
        ("a.csv --meth br", ["--meth"]),
        ("a.csv --numeric size --nominal size", ["both name 'size'"]),
        ("a.csv --numeric city", ["'Zürich' is not a plain"]),
        ("a.csv --blank none --labelled-only", ["choose one"]),
        ("a.csv --folds 1", ["1 folds"]),
        ("a.csv --folds batch", ["--folds", "'batch'", "'city'"]),
        ("a.csv --targets last:4", ["--targets", "1 to 3"]),
        ("a.csv --drop size,city", ["no column is left"]),
        ("a.csv --encoding nope", ["--encoding nope"]),
        ("a.csv -o out.txt", ["out.txt", ".tex"]),
        ("a.csv -o a.csv", ["input"]),
        ("a.csv --explain 1 -o out.md", ["--explain"]),
        ("a.csv --predict a.csv --importance", ["--importance"]),
        ("a.csv --explain 25", ["1 to 24"]),
        ("a.csv --proba", ["--predict"]),
        ("a.csv --joint", ["forest"]),
        ("a.csv --predict a.csv --json", ["--json"]),
        ("a.csv a.csv --test a.csv", ["one FILE"]),
        ("a.csv --test absent.csv", ["absent.csv", "No such file"]),
        ("a.csv --predict a.csv --explain 25", ["1 to 24"]),
        ("a.csv --predict a.csv --keep id", ["--keep", "'id'"]),
        ("a.csv --predict a.csv --keep y_kind", ["--keep", "target"]),
        ("absent.csv --predict a.csv --proba --learner svm", ["no probabilities", "svm"]),
        ("absent.csv --predict a.csv --proba --method ecc", ["no probabilities", "ecc"]),
        ("a.csv --plot a.txt", [".png"]),
        ("a.csv --predict a.csv -o absent/out.csv", ["folder that exists"]),
    ],
)
def test_mistakes(argv, words, refused):
    write(CLEAN)
    refused(*argv.split(), saying=words)


@pytest.mark.parametrize(
    "place", [(seem_io.loading, "read_features"), (SEEM, "fit"), (seem_cli, "as_csv")]
)
def test_running_out_of_memory_is_one_line(place, refused, monkeypatch):
    def exhaust(*_):
        raise MemoryError

    monkeypatch.setattr(*place, exhaust)
    refused(write(CLEAN), "--predict", "a.csv", "-o", "out.csv", saying=["out of memory"])
    assert os.listdir() == ["a.csv"]


def test_a_console_that_is_not_utf8():
    write(CLEAN.replace("y_kind", "y_種類"))
    done = process("a.csv", env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True)
    assert (done.returncode, done.stderr) == (0, b"")
    assert b"+/-" in done.stdout and rb"y_\u7a2e\u985e (2)" in done.stdout


def test_progress_shows_on_a_terminal(run, monkeypatch):
    assert not run(write(CLEAN)).err
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "a: br, fold 3 of 10" in run("a.csv").err


@pytest.mark.parametrize("new", [False, True])
def test_explain_prints_the_trace(new, run):
    data, rows = load(learnable("a.csv")), np.arange(80)
    (train,) = [rows] if new else (train for train, test in data.folds if 16 in test)
    row = load(learnable("b.csv", 1)).cells[16] if new else data.cells[16]
    out = run("a.csv", "--explain", "17", "-k", "5", *["--predict", "b.csv"] * new).out
    encode = data.encoding_for(data.cells[train]).of
    model, x = SEEM(k=5).fit(encode(data.cells[train]), data.Y[train]), encode(row[None])
    trace, (head, *parts) = model.trace(x), out.split("== ")
    assert re.findall(r"\n(\d+) +([\d.]+) +(.*)", head) == [
        (str(i + 1), f"{distance:.3f}", ", ".join(data.Y[i]))
        for i, distance in zip(train[trace.neighbors[0]], trace.distances[0], strict=True)
    ]
    assert len(parts) == 3
    for j, part in enumerate(parts):
        answers = zip(trace.partners[j], trace.labels[j][0], trace.eta[j][0], strict=True)
        expected = [[data.target_names[s], y, f"{eta:.2f}"] for s, y, eta in answers]
        _, _, first, second, Z, last = part.strip().splitlines()
        assert [first.split(), second.split()] == expected
        assert_allclose(np.array(Z.split("[")[1][:-1].split(","), float), trace.Z[j][0])
        true = "" if new else f"   True: {data.Y[16, j]}"
        assert last == f"Predicted: {model.predict(x)[0, j]}{true}"


# ----------------------------------------------------------------------------------- Prediction


def test_predict_matches_columns_by_name(run, refused):
    write(CLEAN)
    write("note;city;size\nx;東京;0,5\ny;Zürich;23\nz;Oslo;?\n", "new.csv")
    out, err = run("a.csv", "--predict", "new.csv", "--learner", "cart", "--method", "br")
    assert out.splitlines()[:3] == ["y_kind,y_level", "None,0", "<=50K,-1"]
    assert len(out.splitlines()) == 4 and "'Oslo'" in err
    refused("a.csv", "--predict", write("size\n1\n", "new.csv"), saying=["new.csv", "'city'"])


def test_predict_labels_every_row_in_order(run):
    write(CLEAN.replace("None", "?", 2))
    run("a.csv", "--predict", "a.csv", "-o", "out.csv", "--learner", "cart", "--method", "br")
    assert Path("out.csv").read_text("utf-8") == text_of(row[2:] for row in EXPECTED)


def test_predict_reads_values_as_training_did(run):
    write("c,y_a\n" + "1,p\n2.5,q\n?,r\nTRUE,s\n" * 5), write("c\n2.50\nNA\n1.0\nTrue\n", "new.csv")
    out, err = run("a.csv", "--predict", "new.csv", "--nominal", "c", "--method", "br")
    assert (out.split(), err) == (["y_a", "q", "r", "p", "s"], "")


@pytest.mark.parametrize("options", [[], ["--nominal", "remark"], ["--scale", "rank"]])
def test_a_column_that_is_empty_in_training_accepts_anything(options, run):
    write(text_of([["remark", *HEADER], *(["", *row] for row in ROWS)]))
    argv = ["a.csv", "--predict", "new.csv", "--method", "br", "--proba", *options]
    write("remark,size,city\n,1,東京\n,22,東京\n", "new.csv")
    expected = run(*argv)
    for text in ("remark,size,city\nlate,1,東京\n1e9,22,東京\n", "size,city\n1,東京\n22,東京\n"):
        write(text, "new.csv")
        assert run(*argv) == expected


@pytest.mark.parametrize("name", ["#items", "# of items", "#"])
@pytest.mark.parametrize("first_in_training", [True, False])
def test_a_name_with_a_hash_is_found_again(name, first_in_training, run):
    order = [0, 1, 2, 3] if first_in_training else [1, 0, 2, 3]
    write(text_of([row[j] for j in order] for row in [[name, *HEADER[1:]], *ROWS]))
    new = [["city", name], ["東京", 1], ["東京", 22]]
    write(text_of([row[j] for j in order[:2]] for row in new), "new.csv")
    out = run("a.csv", "--predict", "new.csv", "--method", "br").out
    assert out.split() == ["y_kind,y_level", "None,0", "<=50K,0"]


def test_predict_names_empty_features_and_the_method_used(run):
    write(CLEAN), write("size,city\n?,?\n", "new.csv")
    err = run("a.csv", "--predict", "new.csv", "--method", "br,seem").err
    assert "a gap in 'size'; a gap in 'city'" in err and "predicting with br" in err
    write(CLEAN.replace("Zürich", "?"))
    assert "no row has a value for 'city'" in run("a.csv", "--predict", "new.csv").err


def test_keep_copies_cells_as_written(run):
    write(text_of([["id", *HEADER], *([f"r{i}", *row] for i, row in enumerate(ROWS))]))
    write('note,size,city,id\n"=A1, x",1,東京,007\nNA,2,東京,1.50\n', "new.csv")
    out = run("a.csv", "--predict", "new.csv", "--keep", "id,note", "--method", "br").out
    assert out == 'id,note,y_kind,y_level\n007,"\'=A1, x",None,0\n1.50,NA,None,0\n'


def test_proba_adds_a_column_for_each_class(run, monkeypatch):
    monkeypatch.setattr(seem_report.sources, "ROWS", 7)
    header, *rows = csv.reader(run(write(CLEAN), "--predict", "a.csv", "--proba").out.splitlines())
    assert header[2:] == ["y_kind=<=50K", "y_kind=None", "y_level=-1", "y_level=0", "y_level=1"]
    data = load("a.csv")
    model = SEEM().fit(data.X, data.Y)
    assert_array_equal(np.array(rows)[:, :2], model.predict(data.X))
    assert_allclose(np.array(rows)[:, 2:].astype(float), np.hstack(model.predict_proba(data.X)))


@pytest.mark.parametrize(
    ("label", "escaped"),
    [("=1+1", True), ("@SUM(A1)", True), ("+x", True), ("-2+3", True)]
    + [("-1", False), ("-1.5e3", False), ("<=50K", False), ("-", False), ('a,"b"', False)],
)
def test_labels_stay_text_in_a_spreadsheet(label, escaped, run):
    write(text_of([["x", "=y"], *([i, label] for i in range(12))]))
    header, row, *_ = csv.reader(run("a.csv", "--targets", "=y", "--predict", "a.csv").out.split())
    assert (header, row) == (["'=y"], ["'" * escaped + label])


def test_output_never_replaces_an_input(refused):
    write(CLEAN), write(CLEAN, "new.csv"), os.link("a.csv", "link.csv")
    for name in ("a.csv", "./new.csv", "link.csv", "absent/../a.csv", "absent/../link.csv"):
        refused("a.csv", "--predict", "new.csv", "-o", name, saying=["input"])
        assert Path(name).resolve().read_text("utf-8") == CLEAN


@pytest.mark.parametrize("argv", ["--predict a.csv -o out.csv", "-o out.tex"])
def test_a_folder_that_cannot_be_written_is_refused_before_the_fit(argv, refused, monkeypatch):
    def deny(*_):
        raise PermissionError(13, "Permission denied")  # permissions do not stop root

    monkeypatch.setattr(Path, "touch", deny)
    monkeypatch.setattr(SEEM, "fit", lambda *_: pytest.fail("it was fitted"))
    refused(write(CLEAN), *argv.split(), saying=["out.", "Permission denied"])


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("argv", [["--predict", FLARE], ["--json"], ["--per-target"], ["--help"]])
def test_output_that_is_cut_short_is_an_error(argv, unbuffered):
    resource = pytest.importorskip("resource")
    with open("out", "wb") as out:
        done = process(
            *[FLARE, "--method", "majority", *argv],
            stdout=out,
            stderr=subprocess.PIPE,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered, "PYTHONDONTWRITEBYTECODE": "1"},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300)),
        )
    assert done.returncode == 2 and done.stderr.count(b"\n") == 1
    assert b"cannot write the results" in done.stderr


@not_on_windows
def test_output_keeps_the_old_files_permissions(run):
    Path(write("old", "out.csv")).chmod(0o600)
    assert not run(write(CLEAN), "--predict", "a.csv", "-o", "out.csv").out
    assert Path("out.csv").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("fault", "status"), [(KeyboardInterrupt(), 130), (OSError(28, "Full"), 2)]
)
def test_a_failed_write_leaves_the_old_file(fault, status, run, monkeypatch):
    def write_half(path, content):
        path.write_text("half")
        raise fault

    write(CLEAN), write("old", "out.csv")
    monkeypatch.setattr(Path, "write_bytes", write_half)
    assert run("a.csv", "--predict", "a.csv", "-o", "out.csv", status=status).err.count("\n") == 1
    assert sorted(os.listdir()) == ["a.csv", "out.csv"] and Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("argv", [[], ["--predict", FLARE]])
@not_on_windows
def test_a_closed_pipe_is_quiet(argv):
    reader, writer = os.pipe()
    os.close(reader)
    done = process(FLARE, "--method", "majority", *argv, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


def test_a_guarded_label_gets_a_note(run):
    write(CLEAN.replace("None", "+ve"))
    out, err = run("a.csv", "--predict", "a.csv", "--method", "br")
    assert "'+ve," in out and "apostrophe before '+ve'" in err


def test_a_failed_write_loses_no_other_output(run, monkeypatch):
    def fail(*_):
        raise OSError(28, "Full")

    write(CLEAN)
    monkeypatch.setattr(Path, "write_bytes", fail)
    assert json.loads(run("a.csv", "--json", "-o", "t.md", status=2).out)["results"]
    assert "Wilcoxon" in run("a.csv", "a.csv", "--method", "br,cp", "-o", "t.md", status=2).out


def test_standard_output_may_be_a_text_stream():
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert seem_cli.main([write(CLEAN), "--predict", "a.csv", "--learner", "cart"]) == 0
    assert out.getvalue() == text_of(row[2:] for row in EXPECTED)


@pytest.mark.parametrize("argv", ["", "--json", "--predict a.csv", "--predict a.csv -o out.csv"])
@pytest.mark.parametrize("is_absent", [True, False])
def test_a_closed_standard_output_is_one_line_if_it_is_needed(argv, is_absent, run):
    closed = io.StringIO()
    closed.close()
    with contextlib.redirect_stdout(None if is_absent else closed):
        status = 0 if "-o" in argv else 2
        err = run(write(CLEAN), "--method", "br", *argv.split(), status=status).err
    assert err == "seem: error: cannot write the results: standard output is closed\n" * (
        status > 0
    )


@pytest.mark.parametrize("argv", ["--predict a.csv -o out.csv", "-o out.csv"])
@pytest.mark.parametrize("cause", ["read-only", "another program"])
def test_a_locked_output_is_refused_before_the_fit(argv, cause, refused, monkeypatch):
    def locked(path, mode="r", *others, path_open=Path.open, **options):
        if path.name == "out.csv" and mode != "r":
            raise PermissionError(13, "Permission denied")  # as Windows answers
        return path_open(path, mode, *others, **options)

    write(CLEAN), write("old", "out.csv")
    monkeypatch.setattr(SEEM, "fit", lambda *_: pytest.fail("it was fitted"))
    if cause == "read-only":
        Path("out.csv").chmod(0o444)
    else:
        monkeypatch.setattr(Path, "open", locked)
    refused("a.csv", *argv.split(), saying=["out.csv", cause])
    assert Path("out.csv").read_text() == "old"


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_output_does_not_replace_the_file_to_which_a_stream_goes(stream):
    with open(write("earlier\n", "log.csv"), "a") as log:
        done = process(FLARE, "--method", "majority", "-o", "log.csv", **{stream: log})
    assert done.returncode == 2 and Path("log.csv").read_text().startswith("earlier")


def test_output_does_not_replace_mulans_xml(refused):
    write(ARFF, "a-train.arff"), write('<labels><label name="y_kind"/></labels>', "a.xml")
    refused("a-train.arff", "--predict", write(CLEAN), "-o", "a.xml", saying=["input"])


def test_a_wildcard_that_the_shell_passed_on(run, refused):
    os.mkdir("set[1]")
    write(CLEAN, "set[1]/b.csv"), write(CLEAN, "set[1]/a.csv")
    results = json.loads(run("set[1]/*.csv", "--method", "majority", "--json").out)["results"]
    assert [result["data"] for result in results] == ["a", "b"]
    refused("set[1]/?.csv", "--predict", "set[1]/a.csv", saying=["one FILE"])
    refused("set[1]/*.csv", "-o", "set[1]/b.csv", saying=["input"])
    refused("*.tsv", saying=["*.tsv"])


@not_on_windows
def test_a_loop_of_links_gets_a_message(refused):
    os.symlink("loop.csv", "loop.csv")
    refused(write(CLEAN), "-o", "loop.csv", saying=["loop.csv", "cannot write"])
    refused("loop.csv", saying=["loop.csv", "links"])


@not_on_windows
@pytest.mark.parametrize("may_change_group", [True, False])
def test_new_content_is_never_more_widely_readable_than_the_old(may_change_group, run, monkeypatch):
    def spy(path, content, write_bytes=Path.write_bytes):
        seen.append(path.stat())
        write_bytes(path, content)

    def deny(*_):
        raise PermissionError(1, "Operation not permitted")

    own_group = Path(write(CLEAN)).stat().st_gid
    others = [own_group + 1] if os.geteuid() == 0 else set(os.getgroups()) - {own_group}
    group = min(others, default=own_group)
    Path(write("old", "out.csv")).chmod(0o640)
    os.chown("out.csv", -1, group)
    seen = []
    monkeypatch.setattr(Path, "write_bytes", spy)
    if not may_change_group:
        monkeypatch.setattr(os, "chown", deny)
    run("a.csv", "--predict", "a.csv", "-o", "out.csv")
    expected = (group, 0o640) if may_change_group or not others else (own_group, 0o600)
    for state in (*seen, Path("out.csv").stat()):
        assert (state.st_gid, state.st_mode & 0o777) == expected


def test_a_report_is_saved_even_if_standard_output_fails(run):
    with contextlib.redirect_stdout(None):
        err = run(write(CLEAN), write(CLEAN, "b.csv"), "-o", "t.md", status=2).err
    assert "cannot write the results" in err and "| b |" in Path("t.md").read_text("utf-8")


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it stands for a full disk")
def test_main_leaves_standard_output_as_it_found_it():
    program = f"""if True:
        import os, sys, seem_cli
        state = lambda: (sys.stdout, sys.stdout.errors, os.fstat(1).st_rdev)
        before = state()
        status = seem_cli.main([{FLARE!r}, "--method", "majority"])
        sys.exit(status != 2 or state() != before)
    """
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-c", program], cwd=ROOT, stdout=full)
    assert done.returncode == 0


@pytest.mark.parametrize("empty", [",", " , ", '"",""', ",,"])
def test_a_row_of_empty_cells_is_answered(empty, run):
    write(CLEAN), write(f"size,city\n{empty}\n1,東京\n\n{empty}\n23,東京\n{empty}\n", "b.csv")
    answers = run("a.csv", "--predict", "b.csv", "--method", "br").out.split()[1:]
    assert len(answers) == 5 and (answers[1], answers[3]) == ("None,0", "<=50K,0")


def test_a_blank_line_in_a_lone_column_is_refused_unless_it_ends_the_file(run, refused):
    argv = [write(CLEAN), "--method", "br", "--drop", "city", "--predict"]
    refused(*argv, write("size\n1\n\n20\n", "b.csv"), saying=["line 3 is blank"])
    assert len(run(*argv, write('\nsize\n1\n""\n20\n\n', "b.csv")).out.split()) == 4


def test_keep_changes_no_answer(run):
    argv = [write(CLEAN), "--predict", "a.csv", "--method", "br", "--proba"]
    kept = run(*argv, "--keep", "city").out.splitlines()
    assert [line.split(",", 1)[1] for line in kept] == run(*argv).out.splitlines()


def test_the_json_has_the_notes(run):
    assert json.loads(run(write(CLEAN), "--json").out)["notes"] == []
    (note,) = json.loads(run(write(CLEAN.replace("None", "", 1)), "--json").out)["notes"]
    assert note["data"] == "a" and "left out 1 of 24" in note["note"]


@pytest.mark.parametrize("argv", ["-k 3,22", "-k 24 --predict a.csv", "-k 22 --explain 1"])
def test_too_large_a_k_is_refused_before_any_fit(argv, refused, monkeypatch):
    monkeypatch.setattr(SEEM, "fit", lambda *_: pytest.fail("it was fitted"))
    refused(write(CLEAN), *argv.split(), saying=["lower k"])


@pytest.mark.parametrize("flag", ["--version", "--help"])
def test_main_returns_after_the_version_or_the_help(flag, run):
    assert "seem" in run(flag).out


def test_keep_copies_a_cells_spaces_and_they_change_no_answer(run):
    cells = ["  a", "b  ", " -1", " ", "c, d"]
    lines = [f'{cell}, {i}.25, "New York"\n' for i, cell in enumerate([*cells[:4], ' "c, d"'])]
    write(CLEAN), write("note, size, city\n" + "".join(lines), "b.csv")
    argv = "a.csv --method br --predict b.csv".split()
    _, *rows = csv.reader(io.StringIO(run(*argv, "--keep", "note,size").out))
    assert [row[0] for row in rows] == cells and rows[0][1] == " 0.25"
    write("size,city\n" + "".join(f"{i}.25,New York\n" for i in range(5)), "b.csv")
    assert [",".join(row[2:]) for row in rows] == run(*argv).out.split()[1:]


@pytest.mark.parametrize("flags", [[], ["--per-target"], ["--importance"]])
def test_a_csv_report_says_what_it_leaves_out(flags, run):
    err = run(write(CLEAN), "--method", "br", "--folds", "2", "-o", "r.csv", *flags).err
    assert ("r.csv has no per-target scores and no importances" in err) == bool(flags)
    assert len(Path("r.csv").read_text().splitlines()) == 4
