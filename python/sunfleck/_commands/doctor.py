import argparse
import platform

import numpy as np

from _sunfleck_native import _blackhole


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.parse_args(arguments)
    rows = [
        *_blackhole.describe_installation(),
        ("python", platform.python_version()),
        ("numpy", np.__version__),
    ]
    width = max(len(name) for name, _ in rows)
    for name, value in rows:
        print(f"{name:{width}}  {value}")
    return int(any(value.startswith("PROBLEM") for _, value in rows))
