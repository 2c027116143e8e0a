"""Every rule of Blackhole is broken for real, at each level that the table allows it."""

import json
import platform
import re

import pytest

import komorebi as km
from _sunfleck_native import _blackhole
from rule_cases import BROKEN_ELSEWHERE, CHECK_COMMANDS, CHECKED, FATAL_CASES, SESSIONS, TRIGGERS
from sunfleck._check.journal import Journal
from support import ROOT, sunfleck_command

RULES = {
    rule.name: rule.blackhole
    for rule in _blackhole.rules()
    if rule.blackhole and rule.name not in BROKEN_ELSEWHERE
}
LEVELS = {"error": "error", "warning": "warn", "off": "off"}
on_x86 = pytest.mark.skipif(platform.machine() != "x86_64", reason="probes and traps are x86's")


@pytest.fixture
def outcome(tmp_path, monkeypatch):
    """Runs a rule's case. Gives that rule's severities as reported, and whether the run failed."""

    def in_session(rule, rules, trigger):
        path = tmp_path / "journal"
        path.write_text("")
        monkeypatch.setenv("SUNFLECK_CHECK_JOURNAL", str(path))
        texts, failure = [], ""
        try:
            with km.Session(
                check=rule in CHECKED, rules=rules, log=texts.append, **SESSIONS.get(rule, {})
            ) as session:
                trigger(session)
        except km.KomorebiError as error:
            failure = str(error)
        found = {seen.severity for seen, _ in Journal(path, 0, 0).findings if seen.rule == rule}
        # The user is told the same as the journal. A hang's text does not name its rule.
        assert (f"sunfleck: warning [{rule}]" in "".join(texts)) == ("warning" in found)
        assert rule == "hang" or (f"error [{rule}]" in failure) == ("error" in found), failure
        return found, bool(failure)

    def in_command(rule, rules):
        done = sunfleck_command(
            "check", "--json", "--rules", rules, *CHECK_COMMANDS[rule], check=False
        )
        findings = json.loads(done.stdout)["findings"]
        assert done.returncode == bool(findings)
        found = {finding["severity"] for finding in findings if finding["rule"] == rule}
        return found, "error" in found

    def run(rule, rules="", triggers=TRIGGERS):
        if rule in CHECK_COMMANDS:
            return in_command(rule, rules)
        return in_session(rule, rules, triggers[rule])

    return run


def expected_at(severity):
    return {severity} - {"off"}, severity == "error"


def test_every_rule_has_a_case_and_every_case_a_rule():
    assert sorted([*TRIGGERS, *CHECK_COMMANDS]) == sorted(RULES)
    assert sorted(FATAL_CASES) == sorted(name for name in RULES if RULES[name].fatal_case)


@on_x86
@pytest.mark.parametrize("rule", RULES)
def test_a_rule_is_reported_at_its_default(outcome, rule):
    assert outcome(rule) == expected_at(RULES[rule].severity)


@on_x86
@pytest.mark.parametrize(
    ("rule", "severity"),
    [
        (name, severity)
        for name, treatment in RULES.items()
        for severity in LEVELS
        if not treatment.stops_because and severity != treatment.severity
    ],
)
def test_a_rule_takes_another_level(outcome, rule, severity):
    assert outcome(rule, f"{rule}={LEVELS[severity]}") == expected_at(severity)


@pytest.mark.parametrize("rule", FATAL_CASES)
def test_a_fatal_case_stays_an_error(outcome, rule):
    assert outcome(rule, f"{rule}=off", FATAL_CASES) == expected_at("error")


def test_a_rule_that_ends_the_run_cannot_be_lowered():
    for name, treatment in RULES.items():
        if treatment.stops_because:
            with pytest.raises(ValueError, match=f"{name} .*{re.escape(treatment.stops_because)}"):
                km.Session(rules={name: "warn"})


def test_the_kernel_headers_name_only_rules_of_the_table():
    """They pass names as text, so the compiler cannot tell."""
    sources = (path.read_text() for path in (ROOT / "device").rglob("*") if path.is_file())
    named = {
        name
        for text in sources
        for name in re.findall(r'\b(?:fail|fail_check|report)\(\s*"(.*?)"', text)
    }
    assert {"no-such-semaphore", "not-exclusive"} <= named <= set(RULES)
