"""What the tests of cores talking to cores share."""

import pytest

import komorebi as km


def seeds(quick, soak):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.soak) for n in range(quick, soak))]


@pytest.fixture
def warnings():
    return []


@pytest.fixture
def session(warnings):
    """A test that leaves a line in `warnings` fails."""
    with km.Session(log=warnings.append) as opened:
        yield opened
    assert not warnings
