import os
from pathlib import Path

import pytest

import komorebi as km

# Tests share built kernels with each other, and leave the user's own cache alone.
os.environ.setdefault("SUNFLECK_CACHE", str(Path(__file__).parents[2] / "build" / "kernel-cache"))


@pytest.fixture
def session():
    with km.Session() as opened:
        yield opened
