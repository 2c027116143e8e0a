import collections
import html
import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest

import komorebi as km
import sunfleck
from sunfleck import _examples
from support import EXAMPLES, line_of, program, source_file, sunfleck_command, time_of

ODD_ZONE = '=1+"</script><script>document.title="run"</script><img src=x>\\'
ODD_NAME = "=\"<script>'é"
TILES = 40

# Each kernel's argument is how long it dawdles over a tile.
LOOP = """
#include "tools/profiler/kernel_profiler.hpp"
{includes}
void kernel_main() {{
    {start}
    for (uint32_t tile = 0; tile < {tiles}; ++tile) {{
        {before}
        {{
            DeviceZoneScopedN({zone});
            for (volatile uint32_t turn = 0; turn < get_arg_val<uint32_t>(0); turn = turn + 1) {{}}
        }}
        {after}
    }}
}}
"""


def kernel(name, before, after, headers=("dataflow/dataflow_api",), start="", zone="dawdle"):
    includes = "".join(f'#include "api/{header}.h"\n' for header in headers)
    parts = {"includes": includes, "start": start, "before": before, "after": after}
    return source_file(LOOP.format(tiles=TILES, zone=json.dumps(zone), **parts), name)


READER = kernel(
    f"{ODD_NAME}.cpp",
    "cb_reserve_back(0, 1);",
    """noc_async_read(get_noc_addr(get_write_ptr(16)), get_write_ptr(0), 64);
    noc_async_read_barrier();
    cb_push_back(0, 1);""",
    zone=ODD_ZONE,
)
COMPUTE = kernel(
    "compute.cpp",
    "cb_wait_front(0, 1);\ntile_regs_acquire();",
    """copy_tile(0, 0, 0); tile_regs_commit(); cb_pop_front(0, 1); tile_regs_wait();
    cb_reserve_back(16, 1);
    pack_tile(0, 16); cb_push_back(16, 1); tile_regs_release();""",
    ["compute/common", "compute/compute_kernel_hw_startup", "compute/tile_move_copy"],
    "compute_kernel_hw_startup(0, 16); copy_tile_init(0);",
)
WRITER = kernel("writer.cpp", "cb_wait_front(16, 1);", "cb_pop_front(16, 1);")


def pipeline(session, reader=0, compute=0, writer=0, **options):
    return sunfleck.launch(
        session,
        reader=sunfleck.Kernel(READER, args=[reader]),
        compute=sunfleck.Kernel(COMPUTE, args=[compute]),
        writer=sunfleck.Kernel(WRITER, args=[writer]),
        buffers=[km.Buffer(index, "bfloat16", 2048, 2) for index in (0, 16)],
        cores=[0, 13],
        **options,
    )


def profiled(call, *arguments, events=100_000, start=0, **keywords):
    with sunfleck.profile(events=events, start=start) as profile:
        result = call(*arguments, **keywords)
    return profile, result


def matmul(stages):
    a = np.random.default_rng(0).integers(-3, 4, (256, 2048)).astype(np.float16)
    return sunfleck.time_matmul(a, a.T, stages=stages, cores=2)


def events_of(profile, folder):
    """The trace, checked against the format's rules. Slices get `track`, `start` and `end`."""
    profile.save_trace(folder / "trace.json")
    events = json.loads((folder / "trace.json").read_text())["traceEvents"]
    names = {(e["pid"], e.get("tid")): e["args"]["name"] for e in events if e["ph"] == "M"}
    slices, arrows = collections.defaultdict(list), collections.defaultdict(list)
    for event in (event for event in events if event["ph"] != "M"):
        event["track"] = names[event["pid"], None], names[event["pid"], event["tid"]]
        event["start"] = round(1000 * event["ts"])
        event["end"] = event["start"] + round(1000 * event.get("dur", 0))
        assert 0 <= event["start"] <= event["end"]
        (slices[event["track"]] if event["ph"] == "X" else arrows[event["id"]]).append(event)
    for track in slices.values():
        open_ends = []
        for event in sorted(track, key=lambda event: (event["start"], -event["end"])):
            open_ends = [end for end in open_ends if end > event["start"]]
            assert all(event["end"] <= end for end in open_ends), "slices must nest"
            open_ends.append(event["end"])
    for tail, head in arrows.values():
        assert (tail["ph"], head["ph"], head["bp"]) == ("s", "f", "e")
        assert tail["start"] <= head["start"]
        for point in (tail, head):
            assert any(s["start"] <= point["start"] <= s["end"] for s in slices[point["track"]])
    return slices, list(arrows.values())


def assert_adds_up(profile):
    for rows in profile.times().values():
        times = [time for title, time in rows.items() if not title.startswith("zone")]
        assert min(times) >= 0
        assert sum(times) == pytest.approx(profile.microseconds)


@pytest.mark.parametrize(
    ("slow", "sentence"),
    [
        ("reader", r"compute waits 9\d% on buffer 0; the reader is the limit"),
        ("compute", r"the (reader|writer) waits \d+% on buffer \d+; compute is the limit"),
        ("writer", r"compute waits [89]\d% on buffer 16; the writer is the limit"),
    ],
)
def test_the_sentence_names_the_slow_kernel_and_times_stay_the_same(session, slow, sentence):
    profile, report = profiled(pipeline, session, **{slow: 1000})
    assert re.match(sentence, profile.limit)
    assert report == pipeline(session, **{slow: 1000})
    assert profile.microseconds == pytest.approx(report.microseconds)
    assert_adds_up(profile)
    path = profile.critical_path()
    own = ("unpack", "math", "pack") if slow == "compute" else (slow,)
    in_it = sum(sum(rows.values()) for name, rows in path.items() if name.endswith(own))
    assert 0.9 * profile.microseconds < in_it < profile.microseconds


def test_launches_are_named_by_their_files_or_by_the_user(session):
    with sunfleck.profile() as profile:
        reports = [pipeline(session, name=name) for name in (None, "norm", "norm", "\udcff")]
    default = f"{ODD_NAME}+compute+writer"
    assert [run.name for run in profile] == [default, "norm", "norm", r"\udcff"]
    assert profile["norm"].total_microseconds == pytest.approx(2 * reports[1].microseconds)
    assert profiled(matmul, 1)[0].name == "matmul"
    with pytest.raises(TypeError, match="name is a text"):
        pipeline(session, name=3)


def test_empty_commands_are_limited_by_their_issue(session):
    with sunfleck.profile() as profile:
        run = session.load(program())
        for _ in range(20):
            time_of(run)
        run.stop()
    assert re.match("every kernel is idle .* issuing commands is the limit", profile.limit)
    assert_adds_up(profile)


def test_a_hang_is_recorded_as_unfinished(session):
    writer = sunfleck.Kernel(WRITER, args=[0])
    buffers = [km.Buffer(index, "bfloat16", 2048, 2) for index in (0, 16)]
    with pytest.raises(km.KernelFailed), sunfleck.profile() as profile:
        sunfleck.launch(session, writer=writer, buffers=buffers)
    assert profile.limit.startswith("the run ended before its kernels had finished")


def test_waits_and_zones_have_their_lines(session):
    quick, slow = (profiled(pipeline, session, writer=turns)[0].times() for turns in (1000, 2000))
    zone = f"zone dawdle at {line_of(WRITER, 'DeviceZone')}"
    wait = f"waits for room in buffer 16 at {line_of(COMPUTE, 'cb_reserve_back')}"
    extra = slow["writer"][zone] - quick["writer"][zone]
    assert extra == pytest.approx(quick["writer"][zone], rel=0.02)
    assert slow["writer"]["busy"] - quick["writer"]["busy"] == pytest.approx(extra)
    # Pack runs two tiles ahead, so it waits through all but two of the writer's.
    assert slow["pack"][wait] - quick["pack"][wait] == pytest.approx(extra * (TILES - 2) / TILES)


def test_the_trace_has_tracks_zones_and_arrows(session, tmp_path):
    profile, _ = profiled(lambda: [pipeline(session, reader=100) for _ in range(2)])
    slices, arrows = events_of(profile, tmp_path)
    zones = slices["Blackhole core 13", "reader zones"]
    assert [zone["name"] for zone in zones] == [ODD_ZONE] * 2 * TILES
    assert zones[0]["args"]["source"].endswith(line_of(READER, "DeviceZone"))
    for cpu in ("reader", "writer", "unpack", "math", "pack"):
        covered = sum(event["dur"] for event in slices["Blackhole core 0", cpu])
        assert covered == pytest.approx(2 * profile.microseconds, abs=0.005)
    ends = collections.Counter((tail["track"][1], head["track"][1]) for tail, head in arrows)
    assert ends["reader", "arrivals"] == ends["reader", "unpack"] == 2 * 2 * TILES


def test_a_limited_timeline_says_so_and_keeps_the_totals(session, tmp_path):
    whole, _ = profiled(pipeline, session, reader=100)
    part, _ = profiled(pipeline, session, reader=100, events=120, start=10)
    assert part.times() == whole.times()
    slices, _ = events_of(part, tmp_path)
    (run,) = slices.pop(("card", "runs"))
    assert re.search(r"begins at 10.0 us.*leaves out [\d,]+ later spans", run["args"]["left out"])
    waits = [e for track in slices.values() for e in track if e["cat"] != "busy"]
    assert 100 < len(waits) <= 120
    assert min(event["end"] for event in waits) >= 10_000


def test_two_stages_overlap_loading_and_multiplying(tmp_path):
    def overlap(stages):
        profile, report = profiled(matmul, stages)
        plain = matmul(stages)
        assert report.microseconds == plain.microseconds
        np.testing.assert_array_equal(report.output, plain.output)
        assert_adds_up(profile)
        for pipe in ("M", "MTE2"):
            busy = sum(time for title, time in profile.times()[pipe].items() if "busy" in title)
            assert busy == pytest.approx(report.busy[pipe], rel=0.01)
        assert f"{max(report.busy, key=report.busy.get)} is the limit" in profile.limit
        slices, arrows = events_of(profile, tmp_path)
        assert ("MTE2", "MTE1") in {(tail["track"][1], head["track"][1]) for tail, head in arrows}
        loads, products = (
            [event for event in slices["Atlas A2 core 0", pipe] if event["cat"] == "busy"]
            for pipe in ("MTE2", "M")
        )
        both = sum(
            max(0, min(load["end"], product["end"]) - max(load["start"], product["start"]))
            for load in loads
            for product in products
        )
        return both / sum(product["end"] - product["start"] for product in products)

    assert overlap(1) < 0.5 < 0.8 < overlap(2)


def movement_profile(threads=None):
    with sunfleck.profile() as profile, km.Session(threads=threads) as session:
        mover = _examples.load("movement").Mover(session, 120, 64, 16)
        times = [mover.command("read", 64, km.Pattern(letter), 4) for letter in "AB"]
    return profile, times


def test_the_report_says_why_pattern_b_is_slower_on_any_number_of_threads():
    profile, times = movement_profile(threads=1)
    found = re.search(r"NoC 1 reaches (\d+) GB/s and NoC 0 (\d+), because its routes", str(profile))
    rates = [120 * 64 * 2048 * 4 / time / 1000 for time in times]
    assert [int(found[2]), int(found[1])] == pytest.approx(rates, rel=0.05)
    assert_adds_up(profile)
    assert "is full for" in profile.limit and "other cores" not in profile.limit
    assert str(movement_profile(threads=2)[0]) == str(profile)


def test_names_stay_text_in_the_page_and_the_notebook(session, tmp_path):
    profile, _ = profiled(pipeline, session, reader=100)
    profile.save_html(tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("<script") == page.count("</script") == 2
    data = json.loads(re.search(r'application/json">(.*)</script>', page)[1])
    assert f"zone {ODD_ZONE}" in [cause["title"] for cause in data["runs"][0]["causes"]]
    assert html.unescape(re.search(r'srcdoc="([^"]*)"', profile._repr_html_())[1]) == page


def test_the_command_reports_and_writes_both_files(tmp_path):
    script = EXAMPLES / "map" / "map.py"
    done = sunfleck_command("profile", "--trace=t.json", "--html=p.html", script, cwd=tmp_path)
    assert done.stdout.startswith(sunfleck_command("run", script).stdout)
    assert "on buffer 0; the reader is the limit" in done.stdout
    assert line_of(script.parent / "kernels" / "reader.cpp", "read_barrier") in done.stdout
    assert json.loads((tmp_path / "t.json").read_text())["traceEvents"]
    assert '"operations":4194304,' in (tmp_path / "p.html").read_text()  # 4 sums of 1024 x 1024


@pytest.mark.parametrize(
    ("flags", "status", "message"),
    [
        ([], 3, "No run was recorded"),
        (["--html", "missing/page.html"], 1, "cannot write missing/page.html"),
        (["--trace", "script.py"], 1, "would be overwritten"),
        (["--html", "page.html", "--events", "-1"], 1, "--events is '-1'; it must be a whole"),
    ],
)
def test_the_command_explains_what_went_wrong(tmp_path, flags, status, message):
    (tmp_path / "script.py").write_text("raise SystemExit(3)")
    done = sunfleck_command("profile", *flags, "script.py", cwd=tmp_path, check=False)
    assert (done.returncode, message in done.stderr) == (status, True)


def test_a_full_file_still_has_every_name_and_time(session, tmp_path, monkeypatch):
    path = tmp_path / "profile"
    monkeypatch.setenv("SUNFLECK_PROFILE", str(path))
    time = pipeline(session).microseconds
    lines = [path.read_bytes()]
    for mebibytes, name in ((32, "a"), (128, "b"), (128, "b"), (160, "c")):
        with path.open("r+b") as file:
            file.truncate(mebibytes << 20)
            pipeline(session, name=name)
            file.seek(mebibytes << 20)
            lines.append(file.read())
    assert [line.count(b'"spans":[],') for line in lines[1:]] == [10, 10, 0, 0]
    assert len(lines[-1]) < 120
    path.write_bytes(b"".join(lines))
    profile = sunfleck.Profile(path)
    assert profile.total_microseconds == pytest.approx(5 * time)
    assert (len(profile["b"]), profile["b"].limit) == (2, profile[0].limit)
    assert re.search(r"\nc +1 .* 20.0% +the recording was full", str(profile))

    path.write_text('{"version": 99}\n')
    with pytest.raises(ValueError, match="version 99"):
        sunfleck.Profile(path)
    monkeypatch.setenv("SUNFLECK_PROFILE", str(tmp_path))
    with pytest.raises(ValueError, match="cannot be written"):
        pipeline(session)


def test_a_full_disk_under_the_profile_and_stderr_does_not_end_the_run():
    with open("/dev/full", "w") as full:
        command = [sys.executable, EXAMPLES / "ports" / "ports.py"]
        environment = {**os.environ, "SUNFLECK_PROFILE": "/dev/full"}
        done = subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, stderr=full)
    assert done.returncode == 0
