"""From what scripts pass to what the extension takes, with errors that name the argument."""

import math
import operator
import os
from collections.abc import Iterable, Set
from typing import Any, SupportsIndex

from _sunfleck_native.arrays import CardArray, is_array, real_array

StrPath = str | os.PathLike[str]


def whole(value: SupportsIndex, what: str, bits: int = 32) -> int:
    """The value as an unsigned integer of that width."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{what} must be a whole number, not {value!r}") from None
    if not 0 <= number < 1 << bits:
        raise ValueError(f"{what} is {number}; it must be from 0 to 2**{bits} - 1")
    return number


def words(values: Iterable[Any], what: str = "arguments") -> list[int]:
    """Each as `int()` gives it, unless that would lose a fraction."""
    if isinstance(values, str):
        raise TypeError(f"{what} are a list of 32-bit unsigned words, not the text {values!r}")
    if isinstance(values, CardArray):
        raise TypeError(f"{what} are 32-bit unsigned words; for a tensor, give [tensor.address]")
    if is_array(values):
        values = real_array(values, what).tolist()
    numbers = [value if type(value) is int else _uncut(value, what) for value in values]
    if numbers and not 0 <= min(numbers) <= max(numbers) <= 0xFFFFFFFF:
        misfit = min(numbers) if min(numbers) < 0 else max(numbers)
        raise ValueError(f"{what} are 32-bit unsigned words, and {misfit} does not fit one")
    return numbers


def _uncut(value: Any, what: str) -> int:
    if isinstance(value, CardArray):
        kind = type(value).__name__
        word = ".address" if hasattr(value, "address") else ".tensor.address"
        raise TypeError(f"{what} are 32-bit unsigned words, not a {kind}; pass its {word}")
    if hasattr(value, "__float__") and not (math.isfinite(value) and int(value) == value):
        raise ValueError(
            f"{what} are 32-bit unsigned words, and {value} is no whole number. "
            "To pass a float, give its bits: np.float32(x).view(np.uint32)"
        )
    return int(value)


def pair(value: Iterable[SupportsIndex], what: str) -> tuple[int, int]:
    try:
        # Neither has a first and a second in the sense that is meant.
        first, second = () if isinstance(value, (range, Set)) else value
    except (TypeError, ValueError):
        raise ValueError(f"{what} is a pair of numbers, not {value!r}") from None
    return whole(first, what), whole(second, what)


def as_span(group: Any) -> Any:
    """A range of cores as (first, count), and any other way to give a group as it is."""
    if isinstance(group, Set) or (isinstance(group, range) and group.step != 1):
        raise ValueError(f"group is (first core, count) or a range with no step, not {group!r}")
    return (group.start, group.stop - group.start) if isinstance(group, range) else group
