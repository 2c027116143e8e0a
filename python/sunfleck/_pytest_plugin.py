"""`checked_session` and `--sunfleck-ttnn`, which pytest finds wherever Sunfleck is installed."""

import functools
import warnings
from collections.abc import Generator, Iterator

import pytest

import komorebi as km
from _sunfleck_native import _blackhole
from _sunfleck_native.descriptions import session_of
from _sunfleck_native.exit_status import TALLIES
from _sunfleck_ttnn.advice import without_internals
from sunfleck import ttnn


@functools.cache
def _tally() -> _blackhole.Tally:
    return _blackhole.Tally()


class _Watch:
    """A test's session, and the counts of its other sessions and processes."""

    def __init__(self) -> None:
        self.session = km.Session(check=True)
        #: Another fixture is built on it, and may use it in its teardown.
        self.is_shared = False
        #: The test's body has passed, and the session has not been judged for the last time.
        self.awaits_verdict = False
        self._before = _tally().counts()

    def fail_on_findings(self) -> None:
        if found := _blackhole.warnings_of(session_of(self.session)):
            pytest.fail("\n".join(map(str, found)), pytrace=False)
        if self._new("warnings"):
            pytest.fail("another session or process had a finding: see its log", pytrace=False)

    def close_and_judge(self) -> None:
        self.session.close()  # Some findings come only at the stop.
        self.fail_on_findings()
        if self._new("unfinished") > 0:
            pytest.fail("a process was killed or a run was dropped with work left", pytrace=False)
        if self._new("unchecked") and not self._new("checked"):
            pytest.fail("every kernel ran unchecked, outside checked_session", pytrace=False)
        if self._new("unchecked"):
            warnings.warn("some kernels ran unchecked, outside checked_session", stacklevel=1)
        elif not self._new("checked"):
            warnings.warn("checked_session ran no kernel, so nothing was checked", stacklevel=1)

    def _new(self, count: str) -> int:
        return int(getattr(_tally().counts(), count) - getattr(self._before, count))


_watches: dict[object, _Watch] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sunfleck-ttnn", action="store_true", help="run ttnn on the software card")


# Before any conftest.py, which may import ttnn.
@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.sunfleck_ttnn:
        ttnn.enable()


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_makereport(item: pytest.Item, call: "pytest.CallInfo[None]") -> None:
    """Ends a traceback at the user's call, where pytest would list each function of ours whole."""
    if (failure := call.excinfo) is None:
        return
    short = without_internals(failure.value)
    if short and short is not failure.tb and not item.config.getoption("fulltrace", False):
        call.excinfo = pytest.ExceptionInfo.from_exc_info((failure.type, failure.value, short))
    if isinstance(failure.value, RuntimeError) and "No chips detected" in str(failure.value):
        advice = "ttnn has looked for a real card; for the software one, add --sunfleck-ttnn"
        item.add_report_section(call.when, "by sunfleck", advice)


@pytest.fixture
def checked_session(request: pytest.FixtureRequest) -> Iterator[km.Session]:
    """A session that is checked for races. Any finding or warning fails the test."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv(TALLIES, _tally().with_the_others())
        watch = _watches[request.node] = _Watch()
        yield watch.session
        del _watches[request.node]
        try:
            if watch.awaits_verdict:
                watch.close_and_judge()
        finally:
            session_of(watch.session).abandon()


@pytest.hookimpl(hookwrapper=True)
def pytest_fixture_setup(
    fixturedef: "pytest.FixtureDef[object]", request: pytest.FixtureRequest
) -> Generator[None, object, None]:
    was_open = request.node in _watches
    yield
    # One that has opened it meanwhile has asked for it with `getfixturevalue`.
    if (watch := _watches.get(request.node)) and fixturedef.argname != "checked_session":
        watch.is_shared |= not was_open or "checked_session" in fixturedef.argnames


# After a test's body has passed. In the fixture's teardown, pytest would count an error instead.
@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if (watch := _watches.get(item)) is None:
        return
    if watch.is_shared:
        watch.fail_on_findings()
        watch.awaits_verdict = True
    else:
        watch.close_and_judge()
