"""Recordings are saved, read back, taken apart and compared."""

import json
import random
import re
from pathlib import Path

import pytest

import sunfleck
from sunfleck import _cli
from support import EXAMPLES, sunfleck_command

#: Two launches of 306 and 442 cycles, as a Sunfleck that knew only version 1 wrote them.
VERSION_1 = Path(__file__).parent / "recordings" / "version-1.jsonl"


def recording(path, *runs):
    """With a run for each name and number of microseconds."""
    record = json.loads(VERSION_1.read_text().splitlines()[0])
    records = [record | {"name": name, "end": round(1350 * time)} for name, time in runs]
    path.write_text("".join(json.dumps(each, separators=(",", ":")) + "\n" for each in records))
    return path


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Gives the status, the output and the errors of `sunfleck profile`."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        try:
            status = _cli.main(["profile", *map(str, arguments)])
        except SystemExit as refusal:
            status = refusal.code
        return status, *capsys.readouterr()

    return run


def cells(text):
    """The rows of its tables, by their first cells."""
    rows = (re.split(r"\s{2,}", line.strip()) for line in text.splitlines())
    return {row[0]: row[1:] for row in rows}


def test_a_recording_of_version_1_opens_whole(tmp_path):
    profile = sunfleck.Profile(VERSION_1)
    assert [run.microseconds for run in profile] == [306 / 1350, 442 / 1350]
    assert profile.limit == "the reader is the limit: it is busy 57% of the time"
    wait = "waits for its reads on NoC 0 at reader.cpp:5"
    assert profile.times() == {"reader": {"busy": 253 / 1350, wait: 189 / 1350}}
    profile.save_html(tmp_path / "page.html")
    assert profile.limit in (tmp_path / "page.html").read_text()
    profile.save_trace(tmp_path / "trace.json")
    trace = json.loads((tmp_path / "trace.json").read_text())
    assert trace["otherData"] == {"sunfleck_trace": 1}
    assert sum(event.get("cat") == "transfer" for event in trace["traceEvents"]) == 5


@pytest.mark.parametrize("seed", range(3))
def test_the_parts_of_a_profile_add_up_to_it(tmp_path, seed):
    chance = random.Random(seed)
    names = ["a", 'b","causes":', "7", "\x1b[2J"]
    runs = [(chance.choice(names), chance.randint(1, 99)) for _ in range(300)]
    profile = sunfleck.Profile(recording(tmp_path / "all", *runs))
    assert [(run.name, run.microseconds) for run in profile] == runs
    assert (profile[-1].name, profile.share) == (runs[-1][0], 1)
    totals = {name: sum(time for other, time in runs if other == name) for name in names}
    assert [*profile.operations] == sorted(names, key=totals.get, reverse=True)
    rows = cells(str(profile))
    for name, part in profile.operations.items():
        count = sum(other == name for other, _ in runs)
        assert (len(part), part.total_microseconds) == (count, totals[name])
        assert profile[name].share == pytest.approx(totals[name] / sum(totals.values()))
        assert rows[name.replace("\x1b", r"\x1b")][:2] == [str(count), f"{totals[name]:,.1f}"]
    profile["a"].save(tmp_path / "part")
    assert sunfleck.Profile(tmp_path / "part").total_microseconds == totals["a"]
    with pytest.raises(KeyError, match="no run is named 'aa'; try 'a'"):
        profile["aa"]
    with pytest.raises(IndexError, match="there are 300"):
        profile[300]


def test_a_saved_recording_gives_the_same_report_and_a_timeline(command, tmp_path):
    done = sunfleck_command("profile", "--save=saved", EXAMPLES / "map" / "map.py", cwd=tmp_path)
    status, out, _ = command("saved")
    assert status == 0 and "is the limit" in out and out in done.stdout
    assert command("--trace=trace.json", "saved")[0] == 0
    assert '"cat":"noc"' in (tmp_path / "trace.json").read_text()
    flags = ["--compare=saved", "--max-growth=0"]
    done = sunfleck_command("profile", *flags, EXAMPLES / "map" / "map.py", cwd=tmp_path)
    assert cells(done.stdout)["in all"][-1] == "+0.0%"


def test_one_kernel_or_run_opens(command, tmp_path):
    recording(tmp_path / "model", *[("scale", 2), ("sum", 1)] * 6, ("scale", 3))
    assert "reader.cpp:5" not in command("model")[1]
    out = command("--open=scale", "model")[1]
    assert "scale: 3.0 us" in out and "reader.cpp:5" in out and "sum" not in out
    assert cells(out)["12"][0] == "3.00" and cells(out)["scale"][:3] == ["7", "15.0", "71.4%"]
    assert command("--open=1", "model")[1].startswith("\nsum: 1.0 us")


def test_two_recordings_stand_side_by_side(command, tmp_path):
    recording(tmp_path / "old", ("same", 10), ("grows", 20), ("grows", 20), ("dropped", 50))
    recording(tmp_path / "new", ("same", 10), *[("grows", 30)] * 3, ("added", 5))
    status, out, _ = command("--compare", "old", "new")
    rows = cells(out)
    assert status == 0
    assert rows["same"] == ["1", "1", "10.00", "10.00", "+0.00", "+0.0%"]
    assert rows["grows"] == ["2", "3", "40.00", "90.00", "+50.00", "+125.0%"]
    assert rows["dropped"] == ["1", "-", "50.00", "-", "-50.00", "gone"]
    assert rows["added"] == ["-", "1", "-", "5.00", "+5.00", "new"]
    assert rows["in all"] == ["4", "5", "100.00", "105.00", "+5.00", "+5.0%"]

    assert command("--compare=old", "--max-growth=5%", "new")[0] == 0
    assert command("--compare=new", "--max-growth=0", "old")[0] == 0
    assert command("--compare=old", "--max-growth=100", "--open=grows", "new")[0] == 1
    status, _, errors = command("--compare=old", "--max-growth=4.9", "new")
    assert status == 1 and "grown by 5%, from 100.00 to 105.00 us" in errors


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.rstrip(),
        lambda text: text.replace("\n", "\n\n"),
        lambda text: "".join(json.dumps(json.loads(line)) + "\n" for line in text.splitlines()),
    ],
    ids=["BOM and CRLF", "no last newline", "empty lines", "spaces"],
)
def test_a_recording_opens_however_it_was_saved(command, tmp_path, saved):
    clean = recording(tmp_path / "clean", ("sum", 1), ("product", 2))
    clean.write_text(clean.read_text().replace('{"version":1', '{"version":2'))
    (tmp_path / "saved").write_bytes(saved(clean.read_text()).encode())
    assert command("saved") == command("clean")


def test_a_recording_that_is_cut_short_or_foreign_says_so(command, tmp_path):
    whole = recording(tmp_path / "whole", ("sum", 1), ("product", 2)).read_text()
    for name, text, message in (
        ("cut", whole[:-30], "ends in the middle of a run"),
        ("other.jsonl", '{"rows": 3}\n', "line 1 of other.jsonl is not a run"),
        ("empty.jsonl", "", "has no run"),
    ):
        (tmp_path / name).write_text(text)
        status, printed, errors = command(name)
        assert status != 0 and message in errors and ("sum" in printed) == (name == "cut")


def test_a_cut_recording_that_is_saved_again_is_still_cut(command, tmp_path):
    whole = recording(tmp_path / "whole", ("sum", 1), ("product", 2)).read_text()
    (tmp_path / "cut").write_text(whole[:-30])
    command("--save", "again", "cut")
    status, _, errors = command("--compare", "whole", "--max-growth=5", "again")
    assert status == 1 and "ends in the middle of a run" in errors


def test_runs_of_unknown_time_never_pass_the_gate(command, tmp_path):
    (tmp_path / "full").write_text(VERSION_1.read_text() + "\n")
    assert "1 have no time recorded" in command("full")[1]
    status, _, errors = command("--compare", VERSION_1, "--max-growth=50", "full")
    assert status == 1 and "the growth is not known" in errors


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("--max-growth=5 model", "--max-growth needs --compare"),
        ("--compare=model --max-growth=nan model", "'nan' is not a percentage"),
        ("--compare=missing model", "there is no file missing"),
        ("--compare=empty model", "empty has no run"),
        ("--compare=text model", "line 1 of text is not a run"),
        ("--compare=model --save=model text", "would be overwritten"),
        ("--open=summ model", "no run is named 'summ'; try 'sum'"),
        ("--open=1 model", "there is no run 1"),
        ("--threads=2 model", "--threads is for running a script"),
        ("--from=0 model", "--from is for running a script"),
        ("model --open=sum", "flags go before it"),
        ("broken", "line 1 of broken is not a run"),
    ],
)
def test_a_bad_flag_or_file_is_refused(command, tmp_path, words, message):
    whole = recording(tmp_path / "model", ("sum", 1)).read_text()
    for name, text in (("empty", ""), ("text", "print(1)\n"), ("broken", whole[:400] + "\n")):
        (tmp_path / name).write_text(text)
    status, _, errors = command(*words.split())
    assert status != 0 and message in errors
