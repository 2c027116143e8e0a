import os
import signal
from pathlib import Path

import pytest

import komorebi as km

# Tests share built kernels with each other, and leave the user's own cache alone.
os.environ.setdefault("SUNFLECK_CACHE", str(Path(__file__).parents[2] / "build" / "kernel-cache"))

# A process that a script starts in the background inherits an ignored Ctrl-C, and hands that on.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture
def session():
    with km.Session() as opened:
        yield opened


@pytest.fixture
def later(monkeypatch):
    """Follows Komorebi's later release. Name it before `session`."""
    monkeypatch.setenv("SUNFLECK_KOMOREBI", "0.6")
