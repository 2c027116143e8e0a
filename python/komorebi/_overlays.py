"""Overlays and their slots, and what a load has made of a program."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from _sunfleck_native import _blackhole, descriptions
from _sunfleck_native.coerce import StrPath, whole
from komorebi._events import ROLES

Sources = StrPath | Mapping[str, StrPath]
ByRole = int | Mapping[str, int] | None


def native_sources(sources: Sources) -> Path | dict[str, Path]:
    if isinstance(sources, Mapping):
        return {str(role): Path(path) for role, path in sources.items()}
    return Path(sources)


def by_role(value: ByRole, what: str) -> dict[str, int]:
    if not isinstance(value, Mapping):
        value = {} if value is None else dict.fromkeys(("reader", "writer", "compute"), value)
    return {str(role): whole(number, what) for role, number in value.items()}


@dataclass(frozen=True)
class Overlay:
    """What `Program.overlay` was given."""

    name: str
    parts: Sources
    number: int
    defines: Mapping[str, Any]

    def _native(self) -> _blackhole.Overlay:
        return _blackhole.Overlay(
            str(self.name),
            native_sources(self.parts),
            whole(self.number, "an overlay's number"),
            descriptions.macros(self.defines, bool),
        )


@dataclass(frozen=True)
class Added:
    """An overlay that `Run.addon` has added. `build_s` is wall time, and the others card time."""

    number: int
    cached: bool
    build_s: float
    write_s: float
    entry_s: float


@dataclass(frozen=True)
class KernelSizes:
    """Bytes of code: by CPU, in all, and what there is room for. These estimates err low."""

    text: dict[str, int]
    total: int
    limit: int


@dataclass(frozen=True)
class OverlaysBuilt:
    images: dict[tuple[int, str], bytes]
    """By overlay and part: what DRAM holds. It has the size of the card's code, and is not that."""
    slots: dict[str, tuple[int, int]]
    """By part: how many, and their bytes."""


def sizes_of(built: _blackhole.BuiltProgram) -> KernelSizes:
    return KernelSizes(dict(zip(ROLES, built.text, strict=True)), built.total, built.limit)


def overlays_of(built: _blackhole.BuiltProgram) -> OverlaysBuilt:
    return OverlaysBuilt(
        {(number, ROLES[part]): image for number, part, image in built.images()},
        {role: slots for role, slots in zip(ROLES, built.slots, strict=True) if slots[0]},
    )
