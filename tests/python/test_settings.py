"""Each row of the settings table is heeded, or refused in the same words, however it is given."""

import re

import pytest

import komorebi as km
from _sunfleck_native import settings
from sunfleck._cli import main
from support import ROOT, program, sunfleck_command

TABLE = list(settings.TABLE.values())
BAD = {"whole": 2**32, "number": -1.5, "text": "nonsense"}
LIMITED = [row for row in TABLE if row.allowed and row.kind != "switch"]


def by_name(row):
    return row.name


@pytest.mark.parametrize("row", LIMITED, ids=by_name)
def test_a_bad_value_is_refused_alike_as_a_flag_a_variable_and_a_keyword(
    row, monkeypatch, capsys, tmp_path
):
    value = BAD[row.kind]
    words = f"is '{value}'; it must be {row.allowed}"
    flag = "--" + row.name.replace("_", "-")
    (tmp_path / "script.py").touch()
    monkeypatch.setattr("os.execve", lambda *_: pytest.fail("the script was started"))
    assert main(["run", f"{flag}={value}", str(tmp_path / "script.py")]) == 1
    assert capsys.readouterr().err == f"sunfleck run: the setting {flag} {words}\n"
    if "blackhole" not in row.machines:
        return
    if row.programs_give_it:
        with pytest.raises(ValueError) as refusal:
            km.Session(**{row.name: value})
        assert str(refusal.value) == f"the setting {row.name} {words}"
    monkeypatch.setenv(row.variable, str(value))
    monkeypatch.setenv("SUNFLECK_PROFILE", str(tmp_path / "profile.jsonl"))
    with pytest.raises(ValueError) as refusal, km.Session() as session:
        # The settings of a profile are read by the run that is profiled.
        assert not row.programs_give_it
        session.load(program())
    assert str(refusal.value) == f"the setting {row.variable} {words}"


def test_rules_are_a_text_or_a_mapping_and_a_bad_flag_stops_the_command(tmp_path):
    for rules in (
        "race=off,push-before-barier=error",
        {"race": "off", "push-before-barier": "error"},
    ):
        with pytest.raises(ValueError, match="push-before-barrier"):
            km.Session(rules=rules)
    km.Session(rules={"race": "off", "push-before-barrier": "error"}).close()
    script = tmp_path / "script.py"
    script.write_text("print('started')")
    done = sunfleck_command("run", "--rules", "push-before-barier=off", script, check=False)
    assert (done.returncode, done.stdout) == (1, "") and "push-before-barrier" in done.stderr


def test_the_lists_of_a_repeated_rules_flag_add_up(tmp_path):
    script = tmp_path / "script.py"
    script.write_text("import os; print(os.environ['SUNFLECK_RULES'])")
    done = sunfleck_command("run", "--rules", "race=error", "--rules", "dst-order=off", script)
    assert done.stdout == "race=error,dst-order=off\n"
    done = sunfleck_command("run", "--rules=hang=off", "--rules=race=off", script, check=False)
    assert (done.returncode, done.stdout) == (1, "") and "hang must stay an error" in done.stderr


def test_a_keyword_wins_over_the_variable(monkeypatch):
    monkeypatch.setenv("SUNFLECK_HORIZON", "0")
    km.Session(horizon=1).close()


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"ascend_chip": "910B1"}, ValueError, "means nothing to the Blackhole card"),
        ({"profile": "file"}, ValueError, "set the variable SUNFLECK_PROFILE"),
        ({"check_poison": True}, TypeError, "unexpected keyword argument 'check_poison'"),
        ({"thread": None}, TypeError, "unexpected keyword argument 'thread'"),
        ({"threads": 1.5}, TypeError, "threads must be a whole number"),
        ({"rules": ["race=off"]}, TypeError, "rules must be a str, not a list"),
        ({"cxx": b"g++"}, TypeError, "cxx must be a str, not a bytes"),
        ({"wall_limit": float("nan")}, ValueError, "wall_limit is 'nan'"),
    ],
)
def test_no_keyword_is_ignored(keywords, error, words):
    with pytest.raises(error, match=words):
        km.Session(**keywords)


def test_doctor_shows_each_setting_and_names_a_bad_one():
    variables = {"SUNFLECK_HORIZON": "7", "SUNFLECK_ASCEND_CHIP": "310"}
    done = sunfleck_command("doctor", env=variables, check=False)
    rows = dict(line.split("  ", 1) for line in done.stdout.splitlines())
    assert rows.keys() >= {row.name for row in TABLE}
    assert (rows["horizon"].strip(), rows["profile_events"].strip()) == ("7", "50000")
    assert "PROBLEM: the setting SUNFLECK_ASCEND_CHIP is '310'" in rows["ascend_chip"]
    assert done.returncode == 1


def test_only_the_base_layer_reads_the_environment():
    readers = {
        str(path.relative_to(ROOT))
        for folder in ("src", "include", "device", "python/bindings")
        for path in (ROOT / folder).rglob("*.[ch]*")
        if re.search(r"getenv|\benviron\b", path.read_text())
    }
    assert readers == {"src/base/settings.cpp", "src/base/os/process.cpp"}


def test_whatever_has_a_device_reads_that_devices_settings():
    """Values made from nothing hold only the variables, and would ignore a keyword."""
    readers = {
        str(path.relative_to(ROOT / "src"))
        for path in (ROOT / "src").rglob("*.cpp")
        if re.search(r"settings::Values(\(\)|\{\}| \w+;)", path.read_text())
    }
    assert readers == {
        "base/fitted.cpp",
        "host/host_resources.cpp",
        "host/installation.cpp",
        "host/settings.cpp",
        "host/what_if.cpp",
        "jit/builder.cpp",
        "jit/compiler.cpp",
        "language/driver.cpp",
        "math/isa.cpp",
        "metal/ttnn/driven_card.cpp",
        "metal/ttnn/entry.cpp",
        "report/exit_status.cpp",
        "report/journal.cpp",
        "report/profile_record.cpp",
        "report/tally.cpp",
    }
