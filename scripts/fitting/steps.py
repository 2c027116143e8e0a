"""Least squares, on the logarithms of the rows' errors and of the constants' changes."""

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

# A row's 3% weighs as much as a constant's change by half. That only settles what the rows leave
# open, and keeps a step within the reach of its slopes.
DAMPING = 0.03 / 0.5


def step(slopes: Array, errors: Array) -> Array:
    """The changes that best undo the errors. `slopes` has a line for each row."""
    count = slopes.shape[1]
    damped = np.vstack([slopes, DAMPING * np.eye(count)])
    solution: Array = np.linalg.lstsq(damped, np.append(-errors, np.zeros(count)), rcond=None)[0]
    return solution


def step_without(row: int, slopes: Array, errors: Array) -> Array:
    return step(np.delete(slopes, row, axis=0), np.delete(errors, row))


def sets_its_own_time(row: int, slopes: Array) -> bool:
    """Whether the other rows say next to nothing about it.

    A fit without such a row keeps the value that the row once gave, and so predicts nothing. The
    test is that a miss in this row alone would be nearly all undone.
    """
    miss = np.zeros(len(slopes))
    miss[row] = 1
    return bool(-slopes[row] @ step(slopes, miss) > 0.95)
