"""Runs every benchmark here, or those named: python benchmarks/run.py [NAME ...]"""

import argparse
import subprocess
import sys
from pathlib import Path


def main() -> int:
    scripts = {
        path.stem.removeprefix("bench_"): path
        for path in sorted(Path(__file__).parent.glob("bench_*.py"))
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(scripts))
    names = parser.parse_args().names or list(scripts)
    if unknown := set(names) - set(scripts):
        parser.error(f"there is no benchmark {min(unknown)}; choose from {', '.join(scripts)}")
    status = 0
    for name in names:
        print(f"\n== {name}", flush=True)
        status |= subprocess.run([sys.executable, scripts[name]], check=False).returncode
    return int(status != 0)


if __name__ == "__main__":
    sys.exit(main())
