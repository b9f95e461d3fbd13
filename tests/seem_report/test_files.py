"""A report is written whole, and never over an input."""

import os
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from helpers import CLEAN, dataset, write

from baselines import Majority
from seem_io import load
from seem_report import compare


def test_threads_keep_their_own_reports(monkeypatch):
    both_written = threading.Barrier(2, timeout=20)
    write_bytes = Path.write_bytes

    def write_and_wait(path, content):
        write_bytes(path, content)
        both_written.wait()

    def job(name):
        compare({name: Majority()}, {"toy": dataset(30)}).write(f"{name}.csv")

    monkeypatch.setattr(Path, "write_bytes", write_and_wait)
    with ThreadPoolExecutor(2) as threads:
        list(threads.map(job, ["one", "two"]))
    assert sorted(os.listdir()) == ["one.csv", "two.csv"]
    assert ",one," in Path("one.csv").read_text() and ",two," in Path("two.csv").read_text()


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
def test_a_report_replaces_no_input_even_from_another_folder(name, monkeypatch):
    report = compare({"m": Majority()}, load(write(CLEAN), test=write(CLEAN, "b.csv")))
    os.mkdir("elsewhere")
    monkeypatch.chdir("elsewhere")
    with pytest.raises(ValueError, match="is an input"):
        report.write(f"../{name}")
