import csv
import functools
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import komorebi as km
import sunfleck
from sunfleck import _examples
from support import python, sunfleck_command


def rows_of(path):
    with path.open(newline="") as file:
        return list(csv.DictReader(file))


def bowl(x, y):
    if x == 0:
        raise sunfleck.DoesNotFit("too small")
    return (x - 2) ** 2 + 10 / y


def test_points_are_ranked_and_bad_ones_come_last():
    space = {"x": range(4), "y": [0, 1, 5]}
    ranking = sunfleck.sweep(bowl, space)
    assert (ranking.best.point, ranking.best.value) == ({"x": 2, "y": 5}, 2)
    assert [trial.value for trial in ranking[:6]] == [2, 3, 3, 10, 11, 11]
    assert [trial.status for trial in ranking[6:]] == ["skipped"] * 3 + ["failed"] * 3
    assert "failed: ZeroDivisionError" in str(ranking)
    with ThreadPoolExecutor(2) as executor:
        assert sunfleck.sweep(bowl, space, executor) == ranking
    assert sunfleck.sweep(bowl, space, maximize=True).best.value == 11


def test_a_crash_loses_only_its_point(capsys):
    def fragile(how):
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        return {"nothing": None, "nan": float("nan"), "well": 1}[how]

    ranking = sunfleck.sweep(fragile, {"how": ["killed", "nothing", "nan", "well"]}, progress=True)
    assert [trial.status for trial in ranking] == ["ok", "failed", "failed", "failed"]
    assert "Killed" in ranking[1].note
    assert "4/4" in capsys.readouterr().err
    with pytest.raises(RuntimeError, match="no point of the sweep worked"):
        _ = sunfleck.sweep(fragile, [{"how": "nan"}]).best


SCRIPT = """
import os, time, sunfleck
def square(x):
    print(x, flush=True)
    while x == 3 and "STALL" in os.environ:
        time.sleep(1)
    return {"square": x * x, "negative": -x}
sunfleck.sweep(square, {"x": range(6)}, csv="results.csv", jobs=1)
"""


def test_an_interrupted_sweep_resumes(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", SCRIPT],
        cwd=tmp_path,
        env={**os.environ, "STALL": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
    ) as first:
        assert [int(first.stdout.readline()) for _ in range(4)] == [0, 1, 2, 3]
        time.sleep(0.2)
        first.send_signal(signal.SIGINT)
        assert first.stdout.read() == b""  # It ends only when the stalled child has.
    path = tmp_path / "results.csv"
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes())  # As a spreadsheet saves it.
    assert python("-c", SCRIPT, cwd=tmp_path).stdout.split() == ["3", "4", "5"]
    assert [float(row["square"]) for row in rows_of(path)] == [0, 1, 4, 9, 16, 25]


def test_names_stay_text_in_the_csv_and_come_back(tmp_path):
    def length(**point):
        return {"=length": -len(point["@name"])}

    names = ['=cmd("x")', "+1", '<script>,"\n', "'"]
    first = sunfleck.sweep(length, {"@name": names}, csv=tmp_path / "r.csv")
    rows = rows_of(tmp_path / "r.csv")
    assert [row["'@name"] for row in rows] == ['<script>,"\n', '\'=cmd("x")', "'+1", "''"]
    assert rows[0]["'=length"] == "-11.0"
    assert sunfleck.sweep(length, {"@name": names[:2]}, csv=tmp_path / "r.csv") == first[1:3]
    assert len(rows_of(tmp_path / "r.csv")) == 4


def test_another_file_is_left_alone(tmp_path):
    path = tmp_path / "r.csv"
    sunfleck.sweep(functools.partial(bowl, 1), {"y": [1]}, csv=path)
    for reason in ("another function or problem", "no sweep wrote it"):
        before = path.read_text()
        with pytest.raises(ValueError, match=reason):
            sunfleck.sweep(functools.partial(bowl, 2), {"y": [1]}, csv=path)
        assert path.read_text() == before
        path.write_text("my,own\n1,2\n")


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ({"x": "AB"}, "list of values for x"),
        ({"x": []}, "1 to 100,000 points"),
        ({"x": range(10**12), "y": range(10**12)}, "1 to 100,000 points"),
        ([1, 2], "a point is a dict"),
        ({"status": [1]}, "another name"),
    ],
)
def test_a_bad_space_is_refused(space, message):
    with pytest.raises((TypeError, ValueError), match=message):
        sunfleck.sweep(bowl, space)


def test_the_best_pattern_on_120_cores_is_aaab():
    def read_rate(pattern, block):
        with km.Session() as session:
            mover = _examples.load("movement").Mover(session, 120, 64, block)
            assert mover.pages_wrong(km.Pattern(pattern)) == 0
            return mover.read_rate(km.Pattern(pattern), tries=1)[0]

    points = [{"pattern": pattern, "block": 16} for pattern in ("A", "B", "AB", "AAAB")]
    ranking = sunfleck.sweep(read_rate, [*points, {"pattern": "A", "block": 64}], maximize=True)
    assert [trial.point["pattern"] for trial in ranking[:4]] == ["AAAB", "AB", "A", "B"]
    assert [trial.status for trial in ranking] == ["ok"] * 4 + ["skipped"]


@pytest.mark.soak
def test_a_dask_cluster_runs_the_points():
    from distributed import Client, LocalCluster

    def product(columns):
        import numpy as np

        a = np.ones((256, 256), np.float16)
        report = sunfleck.time_matmul(a, a, l1_tile=(128, columns, 256))
        return {"microseconds": report.microseconds, "process": os.getpid()}

    space = {"columns": [256, 4096, 7]}
    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(**options) as cluster, Client(cluster) as client:
        ranking = sunfleck.sweep(product, space, client.get_executor())
        assert ranking.best.figures["process"] in client.run(os.getpid).values()
    assert [trial.status for trial in ranking] == ["ok", "skipped", "failed"]
    assert ranking.best.value == sunfleck.sweep(product, space).best.value


A1 = ["tune", "1024", "576", "6144", "--b-order", "column", "--cores", "20", "--csv", "r.csv"]


def test_tune_prefers_the_tile_that_was_measured_faster(tmp_path):
    tiles = ["128,256,256", "256,128,256", "512,512,256"]
    done = sunfleck_command(*A1, "--policy", "preload", "--tile", *tiles, cwd=tmp_path)
    assert "best: policy='preload', l1_tile=(256, 128, 256)" in done.stdout
    assert [row["status"] for row in rows_of(tmp_path / "r.csv")] == ["ok", "ok", "skipped"]


@pytest.mark.soak
def test_tunes_own_space_does_at_least_as_well(tmp_path):
    sunfleck_command(*A1, cwd=tmp_path)
    times = {(r["policy"], r["l1_tile"]): r["microseconds"] for r in rows_of(tmp_path / "r.csv")}
    assert float(next(iter(times.values()))) <= float(times["preload", "(256, 128, 256)"])
