"""A resumed sweep takes its own results, from a CSV that a spreadsheet has saved, and no others."""

import csv
import functools
import io
import os
import select
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import sunfleck


class Scale:
    def __init__(self, by):
        self.by = by

    def __call__(self, n):
        return self.by * n


def with_global(by):
    names = {"table": np.full(5000, by)}
    exec("def helper(): return table[2500]\ndef measure(n): return helper() * n", names)
    return names["measure"]


def with_attribute(by):
    def measure(n):
        return measure.by * n

    measure.by = by
    return measure


def in_the_middle(by):
    table = np.zeros(5000)
    table[2500] = by
    return table


@pytest.mark.parametrize(
    "measure_by",
    [
        lambda by: lambda n: by * n,
        lambda by: lambda n, by=by: by * n,
        lambda by: eval(f"lambda n: {by} * n"),
        lambda by: Scale(by).__call__,
        with_global,
        with_attribute,
    ],
)
def test_other_code_or_data_runs_again_and_loses_nothing(tmp_path, measure_by, capsys):
    path = tmp_path / "s.csv"
    for by in (2, 3, 2):
        assert sunfleck.sweep(measure_by(by), {"n": [1]}, csv=path).best.value == by
    assert [row[1:3] for row in rows_of(path)[1:]] == [["2.0", "ok"], ["3.0", "outdated: ok"]]
    assert "other code, data or settings" in capsys.readouterr().err


@pytest.mark.parametrize(
    "measure_by", [Scale, lambda by: functools.partial(np.dot, in_the_middle(by))]
)
def test_another_object_or_argument_is_another_problem(tmp_path, measure_by):
    sunfleck.sweep(measure_by(2), {"n": [1]}, csv=tmp_path / "s.csv")
    with pytest.raises(ValueError, match="another function or problem"):
        sunfleck.sweep(measure_by(3), {"n": [1]}, csv=tmp_path / "s.csv")


def test_an_argument_that_cannot_be_read_is_never_taken_for_the_same(tmp_path):
    for by in (2, 3):
        measure = functools.partial(lambda numbers, n: next(numbers), (x for x in [by]))
        assert sunfleck.sweep(measure, {"n": [1]}, csv=tmp_path / "s.csv").best.value == by


def test_settings_and_named_kernels_count(tmp_path, monkeypatch):
    kernel = tmp_path / "reader.cpp"

    def measure(n):
        return len(kernel.read_text()) + len(os.environ.get("SUNFLECK_NUMERICS", ""))

    for text, numerics in [("a", ""), ("ab", ""), ("ab", "fast")]:
        kernel.write_text(text)
        monkeypatch.setenv("SUNFLECK_NUMERICS", numerics)
        assert sunfleck.sweep(measure, {"n": [1]}, csv=tmp_path / "s.csv").best.value == measure(1)


def test_points_are_known_by_their_values(tmp_path):
    calls = []

    def measure(scale):
        calls.append(scale.by)
        return scale.by

    opaque = Scale(9)
    opaque.lock = threading.Lock()
    with ThreadPoolExecutor(1) as pool:
        for values in ([1, 2], [7, 1, 2]):
            space = {"scale": [*map(Scale, values), opaque]}
            ranking = sunfleck.sweep(measure, space, pool, csv=tmp_path / "s.csv")
    assert [(x.point["scale"].by, x.value) for x in ranking] == [(1, 1), (2, 2), (7, 7), (9, 9)]
    assert calls == [1, 2, 9, 7, 9]


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.reader(file))


def text_of(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def two_figures(n):
    os.write(1, b"ran ")
    return {"us": 12.5 / n, "bytes": 100.0 * n}


SAVED = {
    "moved": lambda rows: text_of(row[::-1] for row in rows),
    "semicolons": lambda rows: "sep=;\n" + text_of(rows, delimiter=";").replace(".", ","),
    "unicode text": lambda rows: text_of(rows, delimiter="\t").encode("utf-16"),
    "empty cells": lambda rows: text_of([[""] * 8, *([*row, "", ""] for row in rows), [""] * 8]),
    "mine": lambda rows: text_of([["mine"], [], *(["mine", *row] for row in rows), ["mine"]]),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_spreadsheet_may_save_the_file(tmp_path, how, capfd):
    path = tmp_path / "s.csv"
    sunfleck.sweep(two_figures, {"n": [1, 2, 3]}, csv=path)
    saved = SAVED[how](rows_of(path))
    path.write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    capfd.readouterr()
    for ran in ("ran ", ""):
        ranking = sunfleck.sweep(two_figures, {"n": [1, 2, 3, 4]}, csv=path)
        assert capfd.readouterr().out == ran
        figures = [[("us", 12.5 / n), ("bytes", 100 * n)] for n in (4, 3, 2, 1)]
        assert [list(trial.figures.items()) for trial in ranking] == figures
    assert path.read_text().count("mine") == (6 if how == "mine" else 0)


def test_a_spoilt_figure_is_measured_again_and_a_later_version_is_named(tmp_path):
    path = tmp_path / "s.csv"
    first = sunfleck.sweep(two_figures, {"n": [1, 2]}, csv=path)
    path.write_text(path.read_text().replace("12.5", "12-May").replace("6.25", ""))
    assert sunfleck.sweep(two_figures, {"n": [1, 2]}, csv=path) == first
    path.write_text(path.read_text().replace("v2-", "v3-"))
    with pytest.raises(ValueError, match="line 2 is in version 3"):
        sunfleck.sweep(two_figures, {"n": [1]}, csv=path)


FIRST_VERSION = """n,bytes,us,status,note,sweep_key
1,7.0,0.5,ok,,v1-d9adc68e06b6-17515b662d43-0
"""


def test_a_file_of_the_first_version_resumes(tmp_path):
    path = tmp_path / "s.csv"
    path.write_text(FIRST_VERSION)
    ranking = sunfleck.sweep(two_figures, {"n": [1, 2]}, csv=path)
    assert [trial.value for trial in ranking] == [0.5, 6.25]


STALLS = """
import subprocess, time, sunfleck
def point(n):
    if n:
        STARTS
        print(flush=True)
        time.sleep(60)
    return n
sunfleck.sweep(point, {"n": [0, 1]}, csv="s.csv", jobs=1)
"""


@pytest.mark.parametrize(
    ("number", "starts"),
    [(signal.SIGTERM, "subprocess.Popen(['sleep', '60'])"), (signal.SIGKILL, "")],
)
def test_a_terminated_sweep_ends_its_points(tmp_path, number, starts):
    command = [sys.executable, "-c", STALLS.replace("STARTS", starts)]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) as sweep:
        sweep.stdout.readline()
        sweep.send_signal(number)
        # The pipe ends when the last process that has it does.
        assert select.select([sweep.stdout], [], [], 20)[0]
    assert sweep.returncode == -number
    assert number == signal.SIGKILL or len(rows_of(tmp_path / "s.csv")) == 2
