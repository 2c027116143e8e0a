import numpy as np
import pytest
from fitting import steps, tables

from support import ROOT, python


@pytest.mark.parametrize("seed", range(5))
def test_a_row_that_is_left_out_has_no_say(seed):
    random = np.random.default_rng(seed)
    slopes, truth = random.uniform(0, 1, (30, 4)), random.uniform(-0.1, 0.1, 4)
    errors = -slopes @ truth
    errors[7] += 5
    np.testing.assert_allclose(steps.step_without(7, slopes, errors), truth, atol=2e-3)
    assert np.abs(steps.step(slopes, errors) - truth).max() > 0.05


def test_what_only_that_row_told_is_lost_with_it():
    slopes = np.array([[1, 0], [0.8, 0], [0.8, 0.2]])
    assert abs(slopes[2] @ steps.step_without(2, slopes, np.zeros(3))) == pytest.approx(0.04, 0.05)


def test_the_only_row_of_a_constant_is_not_called_predicted():
    slopes = np.array([[1, 0], [0.8, 0], [0.1, 0.9]])
    assert [steps.sets_its_own_time(row, slopes) for row in range(3)] == [False, False, True]


def test_every_fitted_constant_is_in_a_table_under_a_name_of_its_own():
    names = [
        each.name for machine in ("blackhole", "ascend") for each in tables.constants_of(machine)
    ]
    sources = [path for path in (ROOT / "src").rglob("*pp") if path.name != "fitted.hpp"]
    assert len(set(names)) == sum(path.read_text().count("SUNFLECK_FITTED(") for path in sources)


def test_the_script_predicts_one_row_from_its_twin():
    printed = python(
        ROOT / "scripts/refit.py",
        "blackhole",
        "--only",
        "overlays",
        "--constant",
        "kOverlayInstall",
    ).stdout
    rows = [line.split()[-2:] for line in printed.splitlines() if line.startswith("O2")]
    (first, without_first), (second, without_second) = np.char.strip(rows, "%").astype(float)
    assert without_first == pytest.approx(first - second, abs=2)
    assert without_second == pytest.approx(second - first, abs=2)
