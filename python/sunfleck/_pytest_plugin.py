"""The `checked_session` fixture, which pytest finds wherever Sunfleck is installed."""

import sys
from collections.abc import Iterator

import pytest

import komorebi as km

_FINDING = "sunfleck: "
_watched: dict[object, tuple[km.Session, list[str]]] = {}


@pytest.fixture
def checked_session(request: pytest.FixtureRequest) -> Iterator[km.Session]:
    """A session that is checked for races. Any finding or warning fails the test."""
    findings: list[str] = []

    def log(line: str) -> None:
        print(line, file=sys.stderr)
        if line.startswith(_FINDING):
            findings.append(line.removeprefix(_FINDING))

    session = km.Session(check=True, log=log)
    _watched[request.node] = (session, findings)
    yield session
    del _watched[request.node]
    session._native.abandon()


# After a test's body has passed. In the fixture's teardown, pytest would count an error instead.
@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if item in _watched:
        session, findings = _watched[item]
        session.close()  # Some findings come only at the stop.
        if findings:
            pytest.fail("\n".join(findings), pytrace=False)
