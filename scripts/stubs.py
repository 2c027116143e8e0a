#!/usr/bin/env python3
"""Writes the type stubs of the extension modules as they are built now, with nanobind's generator.

Run it after `make build`, whenever a signature in python/bindings has changed.
"""

import argparse
import importlib
import sys
from pathlib import Path

from nanobind.stubgen import StubGen

ROOT = Path(__file__).resolve().parent.parent
HEADING = "# Written by scripts/stubs.py from python/bindings/{}. Do not edit.\n"


def stub_of(folder: str) -> str:
    module = importlib.import_module(f"_sunfleck_native._{folder}")
    # Without include_private it would leave out `and_`.
    generator = StubGen(module, include_private=True)
    generator.put(module)
    return HEADING.format(folder) + generator.get()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--check", action="store_true", help="write nothing; fail if one is stale")
    parser.add_argument("--folder", type=Path, default=ROOT / "python/_sunfleck_native")
    options = parser.parse_args()

    # In order, since _matmul's signatures have types of _blackhole.
    names = sorted(source.parent.name for source in ROOT.glob("python/bindings/*/module.cpp"))
    fresh = {options.folder / f"_{name}.pyi": stub_of(name) for name in names}
    present = {path: path.read_text() for path in options.folder.glob("*.pyi")}
    stale = sorted(path for path in fresh | present if fresh.get(path) != present.get(path))
    for path in stale:
        if options.check:
            print(f"{path.name} is stale; run scripts/stubs.py", file=sys.stderr)
        elif path in fresh:
            path.write_text(fresh[path])
        else:
            path.unlink()
    return 1 if stale and options.check else 0


if __name__ == "__main__":
    sys.exit(main())
