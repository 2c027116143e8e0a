"""Least squares, on the logarithms of the rows' errors and of the constants' changes."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A row's 3% weighs as much as a constant's change by half. That only settles what the rows leave
# open, and keeps a step within the reach of its slopes.
DAMPING = 0.03 / 0.5


def step(slopes: Array, errors: Array, start: Array | float = 0) -> Array:
    """The changes that best undo the errors. `slopes` has a line for each row.

    What the rows leave open is changed by `start`.
    """
    count = slopes.shape[1]
    damped = np.vstack([slopes, DAMPING * np.eye(count)])
    wanted = np.append(-errors, DAMPING * start * np.ones(count))
    solution: Array = np.linalg.lstsq(damped, wanted, rcond=None)[0]
    return solution


def step_without(row: int, slopes: Array, errors: Array) -> Array:
    """The present values know the row, so the fit starts from others, each a fifth off."""
    start = np.random.default_rng(row).choice([-0.2, 0.2], slopes.shape[1])
    return step(np.delete(slopes, row, axis=0), np.delete(errors, row), start)


def sets_its_own_time(row: int, slopes: Array) -> bool:
    """Whether the other rows say next to nothing about it.

    A fit without such a row stays where it started, and so predicts nothing. The
    test is that a miss in this row alone would be nearly all undone.
    """
    miss = np.zeros(len(slopes))
    miss[row] = 1
    return bool(-slopes[row] @ step(slopes, miss) > 0.95)
