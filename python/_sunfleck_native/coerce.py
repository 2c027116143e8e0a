"""From what scripts pass to what the extension takes, with errors that name the argument."""

import operator
import os
from collections.abc import Iterable
from typing import Any, SupportsIndex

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
    numbers = [int(value) for value in values]
    if numbers and not 0 <= min(numbers) <= max(numbers) <= 0xFFFFFFFF:
        raise ValueError(f"{what} are 32-bit unsigned words")
    return numbers


def pair(value: Iterable[SupportsIndex], what: str) -> tuple[int, int]:
    try:
        first, second = value
    except (TypeError, ValueError):
        raise ValueError(f"{what} is a pair of numbers, not {value!r}") from None
    return whole(first, what), whole(second, what)
