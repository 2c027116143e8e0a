"""The flags of `sunfleck profile` that say what becomes of a recording."""

import argparse
import contextlib
import math
import os
import sys
from pathlib import Path

from sunfleck._profile import Profile, comparison, overview
from sunfleck._profile.runs import Runs

FLAGS = frozenset({"--trace", "--html", "--save", "--open", "--compare", "--max-growth"})


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--trace", metavar="FILE", help="write a timeline that Perfetto opens")
    parser.add_argument("--html", metavar="FILE", help="write one self-contained page")
    parser.add_argument(
        "--save", metavar="FILE", help="keep the recording, which can then stand for SCRIPT"
    )
    parser.add_argument(
        "--open",
        metavar="NAME",
        help="show only the kernel or operation of this name, or the run of this number",
    )
    parser.add_argument(
        "--compare", metavar="BEFORE", help="set this earlier recording beside the profile"
    )
    parser.add_argument(
        "--max-growth",
        type=_percent,
        metavar="PERCENT",
        help="with --compare: exit with 1 if card time has grown by more, such as 5%%",
    )


class Outputs:
    """Made before the run, which may be long, so that a bad flag is refused at once."""

    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        writers = [
            (options.save, Profile.save),
            (options.trace, Profile.save_trace),
            (options.html, Profile.save_html),
        ]
        self._writers = [(name, write) for name, write in writers if name is not None]
        self.files: list[str] = [name for name, _ in self._writers]
        inputs = [name for name in (options.script, options.compare) if name is not None]
        for index, name in enumerate(self.files):
            _check_output(name, [*inputs, *self.files[:index]])
        if options.max_growth is not None and options.compare is None:
            raise ValueError("--max-growth needs --compare, with the recording to measure from")
        if options.compare is not None and not Path(options.compare).is_file():
            raise ValueError(f"there is no file {options.compare}; make a recording with --save")
        self._before = None if options.compare is None else Profile(options.compare)
        if self._before is not None and len(self._before) == 0:
            raise ValueError(f"{options.compare} has no run; make a recording with --save")

    def give(self, profile: Profile) -> int:
        """Writes and prints what was asked for, and returns an exit status."""
        if len(profile) == 0:
            print(f"sunfleck profile: {profile}", file=sys.stderr)
            return 1
        for name, write in self._writers:
            write(profile if write is Profile.save else self._opened(profile), name)
        shown = self._opened(profile)
        complaint = ""
        if self._before is None:
            print(f"\n{shown}")
            if len(shown) > overview.FEW:
                print("--open takes a name, or a run's number.")
        else:
            before, after = self._opened(self._before)._runs, shown._runs
            print(f"\n{comparison.text(before, after)}")
            complaint = self._complaint(before, after)
        if self.files:
            notes = shown._timeline_notes() if self.files != [self._options.save] else []
            print("", *notes, f"Wrote {' and '.join(self.files)}.", sep="\n")
        if complaint:
            sys.stdout.flush()
            print(f"sunfleck profile: {complaint}", file=sys.stderr)
        return 1 if complaint else 0

    def _complaint(self, before: Runs, after: Runs) -> str:
        most = self._options.max_growth
        return "" if most is None else comparison.excess(before, after, most)

    def _opened(self, profile: Profile) -> Profile:
        if (key := self._options.open) is None:
            return profile
        try:
            return profile[int(key) if key.isdecimal() and key not in profile else key]
        except LookupError as error:
            where = f" in {self._options.compare}" if profile is self._before else ""
            raise ValueError(f"--open{where}: {error.args[0]}") from None


def _percent(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (percent := float(text.removesuffix("%"))) < math.inf:
            return percent
    raise argparse.ArgumentTypeError(f"{text!r} is not a percentage from 0 up, such as 5%")


def _check_output(name: str, inputs: list[str]) -> None:
    path = Path(name)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise OSError(f"cannot write {name}; give a file in a folder that exists")
    if any(path.resolve() == Path(other).resolve() for other in inputs):
        raise ValueError(f"{name} is given twice, and would be overwritten")
