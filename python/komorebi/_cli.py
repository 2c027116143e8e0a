"""`kmr`: Komorebi's command line, for a card that needs no preparing."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path

from _sunfleck_native import _blackhole, keep_exit_status
from _sunfleck_native.errors import KomorebiError
from komorebi import abi
from komorebi._release import is_later

_PREPARATIONS = ("setup", "sfpi", "prime", "dram-check", "power")


def _doctor() -> int:
    rows = {
        "komorebi": f"{'0.6' if is_later() else '0.1'}, by Sunfleck {_blackhole.version()}",
        "python": f"{sys.version.split()[0]} ({sys.executable})",
        "package": str(Path(__file__).parent),
        "include": str(abi.headers().abi.parents[2]),
        "compiler": " ".join(_blackhole.compiler_command([])[:1]),
        "card": "a software Blackhole",
    }
    for name, text in rows.items():
        print(f"{name:10}{text}")
    return 0


def main(arguments: Sequence[str] | None = None) -> int:
    keep_exit_status()
    parser = argparse.ArgumentParser(prog="kmr", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("doctor", help="show the installation")
    for name in _PREPARATIONS:
        commands.add_parser(name, help="not needed").add_argument("--card", type=int)
    prebuild = commands.add_parser("prebuild", help="run a script, which builds its kernels")
    prebuild.add_argument("--cards", help="the script's session says which it opens")
    prebuild.add_argument("--arch", choices=["blackhole"])
    prebuild.add_argument("script", type=Path)
    prebuild.add_argument("arguments", nargs=argparse.REMAINDER)
    commands.add_parser("build", help="refused").add_argument("rest", nargs=argparse.REMAINDER)
    options = parser.parse_args(arguments)

    if options.command == "prebuild":
        os.execv(sys.executable, [sys.executable, options.script, *options.arguments])
    if options.command == "build":
        parser.exit(
            2, "kmr build makes files for a real card. Here session.load builds all it needs.\n"
        )
    if options.command in _PREPARATIONS:
        print(f"kmr {options.command}: nothing is needed; the card is a software one")
        return 0
    try:
        return _doctor()
    except (KomorebiError, ValueError) as error:
        parser.exit(1, f"kmr: {error}\n")
