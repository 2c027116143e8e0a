"""Reads constants and structs from the headers that a script shares with its kernels."""

import functools
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import StrPath, whole
from _sunfleck_native.errors import HeaderError
from komorebi._release import is_later

__all__ = ["HeaderError", "Headers", "constants", "headers", "struct_fields"]


def _table(values: Mapping[str, int] | None) -> dict[str, int]:
    return {name: whole(value, name) for name, value in (values or {}).items()}


def constants(
    *paths: StrPath, sizes: Mapping[str, int] | None = None, known: Mapping[str, int] | None = None
) -> dict[str, int]:
    """Every `constexpr uint32_t k...`, `#define KM*_*` and value of an unnamed enum.

    Expressions may use `sizeof` of the types in `sizes`, and the names in `known`.
    """
    return _blackhole.constants([Path(path) for path in paths], _table(sizes), _table(known))


def struct_fields(path: StrPath, name: str) -> list[str]:
    """The members of a struct of plain `uint32_t`, in order."""
    return _blackhole.struct_fields(Path(path), name)


@dataclass(frozen=True)
class Headers:
    """The runtime's own headers, and their constants."""

    abi: Path
    core: Path
    device: list[Path]
    constants: dict[str, int]

    def __getitem__(self, name: str) -> int:
        return self.constants[name]


def headers() -> Headers:
    return _headers_of(is_later())


@functools.cache
def _headers_of(later_release: bool) -> Headers:
    return Headers(*_blackhole.headers())
