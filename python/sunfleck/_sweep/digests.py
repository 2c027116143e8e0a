"""Digests of what a sweep measures, which are equal in another process only if that is the same."""

from __future__ import annotations

import contextlib
import copyreg
import functools
import hashlib
import os
import re
import secrets
import sys
import sysconfig
import types
from collections.abc import Iterator, Mapping, Set
from pathlib import Path, PurePath
from typing import Any

import numpy as np

import sunfleck

_SOURCE_SUFFIXES = (".cpp", ".cc", ".c", ".h", ".hpp", ".asc")
_OUR_PACKAGES = ("sunfleck", "komorebi", "_sunfleck_native")
_LIBRARY_FOLDERS = (sysconfig.get_path("stdlib"), sysconfig.get_path("platstdlib"))
#: The starts of the settings that change no figure.
_IDLE_SETTINGS = tuple(
    f"SUNFLECK_{name}"
    for name in ("THREADS", "CACHE", "CXX", "ISA", "WALL_LIMIT", "CHECK", "PROFILE", "RULES")
)
_DEEPEST = 100


def of_function(function: Any) -> str:
    """Its name, and the arguments that `functools.partial` has given it."""
    return _Walk(reads_code=False).digest(function)


def of_point(point: Mapping[str, Any]) -> str | None:
    """None if a value cannot be told from others of its type."""
    walk = _Walk(reads_code=True)
    digest = walk.digest(sorted(point.items()))
    return None if walk.met_opaque else digest


def of_context(function: Any) -> str:
    """The user's code that it reaches, the values that this refers to, and the settings."""
    (arguments := _Walk(reads_code=False)).digest(function)
    if arguments.met_opaque:
        return secrets.token_hex(6)  # Nothing shows that the problem is the same.
    settings = sorted(
        (name, value)
        for name, value in os.environ.items()
        if name.startswith("SUNFLECK_") and not name.startswith(_IDLE_SETTINGS) and value
        if (name, value) != ("SUNFLECK_SCHEDULE", "0")
    )
    return _Walk(reads_code=True).digest([function, settings, sunfleck.__version__])


def _is_users(module_name: str | None) -> bool:
    module = sys.modules.get(module_name or "")
    if module is None or module_name == "__main__":
        return True
    file = getattr(module, "__file__", None) or ""
    is_installed = file.startswith(_LIBRARY_FOLDERS) or "-packages/" in file
    return bool(file) and not is_installed and module.__name__.split(".")[0] not in _OUR_PACKAGES


def _names_in(code: types.CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, types.CodeType):
            yield from _names_in(constant)


def _sources_at(path: str | PurePath) -> list[bytes]:
    """The kernel source that it names, or those in the folder that it names."""
    try:
        files = sorted(Path(path).iterdir()) if isinstance(path, PurePath) else []
    except OSError:
        files = []
    return [
        Path(file).read_bytes()
        for file in (path, *files)
        if str(file).endswith(_SOURCE_SUFFIXES) and os.path.isfile(file)
    ]


class _Walk:
    """By value. A pickle would differ with which equal objects are shared, and omits code."""

    def __init__(self, reads_code: bool) -> None:
        self.met_opaque = False
        self._reads_code = reads_code
        #: By id. Each holds its object, so that no other gets that id.
        self._known: dict[int, tuple[object, str]] = {}
        self._depth = 0

    def digest(self, value: object) -> str:
        if id(value) in self._known:
            return self._known[id(value)][1]
        if self._depth > _DEEPEST:
            self.met_opaque = True
            return "deep"
        self._known[id(value)] = value, "cycle"
        self._depth += 1
        digest = hashlib.sha256(type(value).__qualname__.encode())
        for part in self._parts_of(value):
            digest.update(part if isinstance(part, memoryview) else self.digest(part).encode())
        self._depth -= 1
        self._known[id(value)] = value, digest.hexdigest()[:12]
        return self._known[id(value)][1]

    def _parts_of(self, value: Any) -> list[Any]:
        """Other values, and bytes as a memoryview."""
        if isinstance(value, str | PurePath):
            sources = _sources_at(value) if self._reads_code else []
            return [memoryview(ascii(value).encode()), *sources]
        if value is None or type(value) in (bool, int, float, complex, range, type(...)):
            return [memoryview(repr(value).encode())]
        if isinstance(value, bytes | bytearray | memoryview):
            return [memoryview(bytes(value))]
        if type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return [str(value.dtype), value.shape, value.ravel().view(np.uint8).data]
        if type(value) in (list, tuple):
            plain = all(type(item) in (int, float) for item in value)
            return [memoryview(repr(value).encode())] if plain else list(value)
        if type(value) in (dict, types.MappingProxyType):
            return list(value.items())
        if isinstance(value, Set):
            return sorted(map(self.digest, value))
        if isinstance(value, functools.partial):
            return [value.func, value.args, sorted(value.keywords.items())]
        if isinstance(value, types.MethodType):
            return [value.__func__, value.__self__ if self._reads_code else None]
        if isinstance(value, types.ModuleType):
            return [value.__name__]
        if isinstance(value, types.CodeType):
            return [value.co_code, value.co_consts, value.co_names]
        if isinstance(value, property):
            return [value.fget]
        if isinstance(value, type | types.FunctionType):
            is_read = self._reads_code and (
                _is_users(value.__module__) or "<" in value.__qualname__
            )
            return [value.__qualname__, *(self._body_of(value) if is_read else ())]
        if callable(value) and "__wrapped__" in dir(value):
            return [value.__wrapped__]
        return self._state_of(value)

    def _body_of(self, value: Any) -> list[Any]:
        if isinstance(value, type):
            members = [
                (name, member)
                for name, member in vars(value).items()
                if isinstance(member, types.FunctionType)
                or not (name.startswith("_") or isinstance(member, types.MemberDescriptorType))
            ]
            return [value.__bases__, members]
        names = list(dict.fromkeys(_names_in(value.__code__)))
        used = [value.__globals__[name] for name in names if name in value.__globals__]
        for cell in value.__closure__ or ():
            with contextlib.suppress(ValueError):  # Its variable has no value yet.
                used.append(cell.cell_contents)
        for module in [each for each in used if isinstance(each, types.ModuleType)]:
            if _is_users(module.__name__):
                used += [vars(module)[name] for name in names if name in vars(module)]
        return [value.__code__, value.__defaults__, value.__kwdefaults__, vars(value), used]

    def _state_of(self, value: Any) -> list[Any]:
        """What a pickle would keep of it."""
        try:
            reduce = copyreg.dispatch_table.get(type(value))
            reduced = reduce(value) if reduce else value.__reduce_ex__(4)
        except Exception:  # Each type refuses in a way of its own.
            self.met_opaque |= " at 0x" in repr(value)
            return [re.sub(" at 0x[0-9a-f]+", "", repr(value))]
        if isinstance(reduced, str):
            return [reduced]
        return [list(part) if isinstance(part, Iterator) else part for part in reduced]
