import argparse
import platform
import sys
from importlib import metadata

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_ttnn import PYTHONS, RELEASE
from sunfleck._commands.debug import find_gdb


def _ttnn() -> str:
    """It is optional, so only a ttnn that Sunfleck cannot run is a problem."""
    install = f"pip install ttnn=={RELEASE}"
    if platform.machine() != "x86_64":
        fix = f"it needs x86-64, and this is {platform.machine()}"
    elif sys.version_info[:2] not in PYTHONS:
        wanted = " or ".join(f"{major}.{minor}" for major, minor in PYTHONS)
        fix = f"it needs Python {wanted}; in an environment of one of those, {install}"
    else:
        fix = install
    try:
        found = metadata.version("ttnn")
    except metadata.PackageNotFoundError:
        return f"not in this Python. Only ttnn programs need it: {fix}"
    return found if found == RELEASE else f"PROBLEM: Sunfleck runs {RELEASE}, not {found}: {fix}"


def _gdb() -> str:
    try:
        return find_gdb()
    except RuntimeError as error:
        return f"only `sunfleck debug` needs it: {error}"


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.parse_args(arguments)
    rows = [
        *_blackhole.describe_installation(),
        ("gdb", _gdb()),
        ("python", platform.python_version()),
        ("numpy", np.__version__),
        ("ttnn", _ttnn()),
    ]
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        print(f"{name:{width}}  {value}")
    return int(any(value.startswith("PROBLEM") for _, value in rows))
