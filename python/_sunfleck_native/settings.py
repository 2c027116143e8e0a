"""From keywords and flags to the texts that the library's one parser of settings reads."""

import operator
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from _sunfleck_native import _blackhole

TABLE = {setting.name: setting for setting in _blackhole.public_settings()}


def given_by_programs(machine: str) -> list[str]:
    """The names of the settings that a call on this machine takes as keywords."""
    return [name for name, row in TABLE.items() if row.programs_give_it and machine in row.machines]


def _text_of(setting: _blackhole.Setting, value: Any) -> str:
    if setting.kind == "whole":
        try:
            return str(int(operator.index(value)))
        except TypeError:
            raise TypeError(f"{setting.name} must be a whole number, not {value!r}") from None
    if setting.kind == "number":
        return repr(float(value))
    if setting.kind == "switch":
        return str(int(bool(value)))
    if setting.kind == "path":
        return str(Path(value))
    if isinstance(value, Mapping):
        return ",".join(f"{key}={entry}" for key, entry in value.items())
    if isinstance(value, bytes | list | tuple | set):
        raise TypeError(f"{setting.name} must be a str, not a {type(value).__name__}")
    return str(value)


def texts_of(**keywords: Any) -> dict[str, bytes]:
    """Leaves out those that are None. The texts are bytes, since a path need not be UTF-8."""
    for name in keywords:
        if name not in TABLE:
            raise TypeError(f"Session() got an unexpected keyword argument {name!r}")
    return {
        name: os.fsencode(_text_of(TABLE[name], value))
        for name, value in keywords.items()
        if value is not None
    }


def variable(name: str, text: str, spelling: str | None = None) -> dict[str, str]:
    """The entry of an environment that sets it, or with an empty text unsets it.

    A bad value raises ValueError, which calls the setting `spelling`, as the user wrote it.
    """
    if text:
        _blackhole.check_setting(name, os.fsencode(text), spelling or name)
    return {TABLE[name].variable: text}
