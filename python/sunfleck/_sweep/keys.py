"""The column `sweep_key`, which says what a row is the result of."""

from __future__ import annotations

import collections
import functools
import hashlib
import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

VERSION = 2
_PATTERNS = {
    1: re.compile(r"v1-(\w+)-(\w+-\d+)"),
    2: re.compile(r"v2-(\w+)-(\w+-\d+)-(\w+)-(\w*)"),
}


class Key(NamedTuple):
    version: int
    #: Digests. The point's ends with how many equal points came before it.
    function: str
    point: str
    #: Of the function's code and data, before the sweep and, if it has changed them, after.
    contexts: tuple[str, ...] = ()
    #: Of each figure's name, the ranked one first.
    figures: tuple[str, ...] = ()

    def __str__(self) -> str:
        parts = self.function, self.point, "_".join(self.contexts), "_".join(self.figures)
        return "-".join([f"v{self.version}", *parts])


def parse(text: str) -> Key:
    """Raises ValueError, with what is wrong with the row."""
    found = re.match(r"v(\d{1,9})-", text)
    version = int(found[1]) if found else VERSION
    if version not in _PATTERNS:
        raise ValueError(f"is in version {version} of the format, and this release reads 1 and 2")
    if (match := _PATTERNS[version].fullmatch(text)) is None:
        raise ValueError("has a damaged sweep_key")
    function, point, *lists = match.groups()
    return Key(version, function, point, *(tuple(filter(None, x.split("_"))) for x in lists))


def figure_digest(name: str) -> str:
    return hashlib.sha256(ascii(name.strip().lstrip("'")).encode()).hexdigest()[:6]


def numbered(digests: Iterable[str]) -> list[str]:
    """Equal points are told apart by their order."""
    seen: collections.Counter[str] = collections.Counter()
    keys = []
    for digest in digests:
        keys.append(f"{digest}-{seen[digest]}")
        seen[digest] += 1
    return keys


class FirstVersion:
    """Version 1 has digests of how things print, which says too little of some."""

    def __init__(self, function: Any, points: Sequence[dict[str, Any]]) -> None:
        printed = ascii(self._identity(function))
        texts = [ascii(sorted(point.items())) for point in points]
        self.function = self._digest(printed)
        #: By key, the index of each point whose rows can be trusted.
        self.indices = {
            key: index
            for index, key in enumerate(numbered(map(self._digest, texts)))
            if self._says_all(printed) and self._says_all(texts[index])
        }

    def _identity(self, function: Any) -> object:
        if isinstance(function, functools.partial):
            return self._identity(function.func), function.args, sorted(function.keywords.items())
        return getattr(function, "__qualname__", function)

    @staticmethod
    def _digest(text: str) -> str:
        return hashlib.sha256(re.sub(r" at 0x[0-9a-f]+", "", text).encode()).hexdigest()[:12]

    @staticmethod
    def _says_all(text: str) -> bool:
        return not re.search(r" at 0x|\s\.\.\.[,\s]", re.sub(r"<function \w+ at 0x", "", text))
