"""What the commands that run a user's script share: the settings' flags, and the start."""

import argparse
import os
import sys
from pathlib import Path

SETTINGS = {
    "threads": "worker threads (default: one for each CPU)",
    "numerics": "'card' for the card's bits (default), or 'fast'",
    "cache": "the kernel cache's folder",
    "cache-mb": "the kernel cache's limit",
    "cxx": "the compiler of kernels",
    "wall-limit": "wall seconds after which a run is ended",
    "isa": "the SIMD instruction set",
    "horizon": "cycles within which transfers may be timed out of order",
    "schedule": "the seed of changes to latency and order, as `sunfleck check` prints it",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, meaning in SETTINGS.items():
        parser.add_argument(f"--{name}", help=meaning)
    parser.add_argument("script", metavar="SCRIPT", help="a Python script, or a built C++ program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")


def environment(options: argparse.Namespace) -> dict[str, str]:
    """This process's, with the settings that were given as flags."""
    flags = {name.replace("-", "_") for name in SETTINGS}
    given = {
        name: value for name, value in vars(options).items() if name in flags and value is not None
    }
    return {**os.environ, **{f"SUNFLECK_{name.upper()}": value for name, value in given.items()}}


def command(options: argparse.Namespace) -> list[str]:
    script = Path(options.script)
    if not script.is_file():
        raise FileNotFoundError(f"there is no script {script}")
    with script.open("rb") as file:
        is_program = file.read(4) == b"\x7fELF"
    start = [str(script.absolute())] if is_program else [sys.executable, "--", str(script)]
    return [*start, *options.arguments]
