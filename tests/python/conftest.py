import os
import signal
from pathlib import Path

import pytest

import komorebi as km

# Tests share built kernels with each other, and leave the user's own cache alone.
os.environ.setdefault("SUNFLECK_CACHE", str(Path(__file__).parents[2] / "build" / "kernel-cache"))

# A process that a script starts in the background inherits an ignored Ctrl-C, and hands that on.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    reasons = [report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])]
    if count := sum("no ttnn wheel" in reason for reason in reasons):
        terminalreporter.section(f"SKIPPED: {count} tests of ttnn", "*", yellow=True, bold=True)
        terminalreporter.line(
            "They need x86-64, and Python 3.12 or 3.10 with venv. Install that, or micromamba to "
            "fetch it, and run `make test` again."
        )


@pytest.fixture
def session():
    with km.Session() as opened:
        yield opened


@pytest.fixture
def later(monkeypatch):
    """Follows Komorebi's later release. Name it before `session`."""
    monkeypatch.setenv("SUNFLECK_KOMOREBI", "0.6")
