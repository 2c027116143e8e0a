"""`checked_session` and `--sunfleck-ttnn`, which pytest finds wherever Sunfleck is installed."""

from collections.abc import Iterator

import pytest

import komorebi as km
from _sunfleck_native import _blackhole
from _sunfleck_native.descriptions import session_of
from sunfleck import ttnn

_watched: dict[object, km.Session] = {}


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--sunfleck-ttnn", action="store_true", help="run ttnn on the software card")


# Before any conftest.py, which may import ttnn.
@pytest.hookimpl(tryfirst=True)
def pytest_load_initial_conftests(early_config: pytest.Config) -> None:
    if early_config.known_args_namespace.sunfleck_ttnn:
        ttnn.enable()


@pytest.fixture
def checked_session(request: pytest.FixtureRequest) -> Iterator[km.Session]:
    """A session that is checked for races. Any finding or warning fails the test."""
    session = _watched[request.node] = km.Session(check=True)
    yield session
    del _watched[request.node]
    session_of(session).abandon()


# After a test's body has passed. In the fixture's teardown, pytest would count an error instead.
@pytest.hookimpl(trylast=True)
def pytest_runtest_call(item: pytest.Item) -> None:
    if (session := _watched.get(item)) is not None:
        session.close()  # Some findings come only at the stop.
        if warnings := _blackhole.warnings_of(session_of(session)):
            pytest.fail("\n".join(map(str, warnings)), pytrace=False)
