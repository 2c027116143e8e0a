"""Modelled time is deterministic, so each published figure is held to its tolerance."""

import statistics

import pytest

from sunfleck import _calibration, _examples


@pytest.mark.parametrize("suite", _calibration.suites())
def test_every_row_is_within_its_tolerance(suite, monkeypatch):
    monkeypatch.setattr(_examples, "load", lambda name: pytest.fail(f"it uses the example {name}"))
    rows = list(_calibration.rows_of(suite))
    assert [(row.id, row.workload, row.error) for row in rows if not row.holds] == []
    assert statistics.median(abs(row.error) for row in rows if row.fitted) < 0.05
    patterns = sorted((row for row in rows if row.id == "V1"), key=lambda row: row.modelled)
    assert patterns == sorted(patterns, key=lambda row: row.measured)
