"""Each hazard of threads is reported at its line, and its clean twin is not."""

import re

import pytest

import komorebi as km
from sunfleck._check.journal import Journal
from support import line_of, only_on_x86
from thread_cases import CASES, marked_line, run_thread_case

pytestmark = only_on_x86


@pytest.fixture
def findings(tmp_path, monkeypatch):
    def of(name, broken, check):
        path = tmp_path / "journal"
        path.write_text("")
        monkeypatch.setenv("SUNFLECK_CHECK_JOURNAL", str(path))
        texts = []
        try:
            with km.Session(check=check, log=texts.append) as session:
                run_thread_case(session, name, broken)
        except km.KernelFailed as error:
            texts.append(str(error))
        text = "\n".join(texts)
        notes = set(re.findall(r"note \[(.*?)\]", text))
        return {seen.rule for seen, _ in Journal(path, 0, 0).findings} | notes, text

    return of


@pytest.mark.parametrize("name", CASES)
def test_a_hazard_is_reported_at_its_line(findings, name):
    rules, text = findings(name, 1, CASES[name].checked)
    assert rules == {CASES[name].rule}, text
    assert line_of(*marked_line(name)) in text


@pytest.mark.parametrize("name", CASES)
def test_its_twin_is_clean(findings, name):
    assert findings(name, 0, check=True) == (set(), "")
