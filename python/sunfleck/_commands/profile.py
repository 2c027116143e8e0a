import argparse
import os
import signal
import subprocess
import sys
from pathlib import Path

from sunfleck import _profile
from sunfleck._commands import script


def check_output(name: str, inputs: list[str]) -> None:
    """Before the run, which may be long."""
    path = Path(name)
    if path.is_dir() or not os.access(path if path.exists() else path.parent, os.W_OK):
        raise OSError(f"cannot write {name}; give a file in a folder that exists")
    if any(path.resolve() == Path(other).resolve() for other in inputs):
        raise ValueError(f"{name} is given twice, and would be overwritten")


def run(command: list[str], environment: dict[str, str]) -> int:
    # Ctrl-C reaches the script too, and what has been recorded by then is still reported.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call(command, env=environment)
    finally:
        signal.signal(signal.SIGINT, before)
    return status if status >= 0 else 128 - status


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("--trace", metavar="FILE", help="write a timeline that Perfetto opens")
    parser.add_argument("--html", metavar="FILE", help="write one self-contained page")
    parser.add_argument(
        "--events",
        type=int,
        default=_profile.DEFAULT_EVENTS,
        help="the most spans and transfers in a run's timeline (default: %(default)s)",
    )
    parser.add_argument(
        "--from",
        dest="start",
        type=float,
        default=0,
        metavar="US",
        help="begin the timeline this many microseconds into each run",
    )
    script.add_arguments(parser, own_settings=["profile", "profile_events", "profile_from"])
    options = parser.parse_args(arguments)
    command = script.command(options)
    outputs = [name for name in (options.trace, options.html) if name is not None]
    for index, name in enumerate(outputs):
        check_output(name, [options.script, *outputs[:index]])
    if late := {"--trace", "--html"} & {word.partition("=")[0] for word in options.arguments}:
        print(f"sunfleck profile: {min(late)} after the script goes to the script", file=sys.stderr)

    events = options.events if outputs else 0
    with _profile._recording(events, options.start, ("--events", "--from")) as (path, variables):
        status = run(command, script.environment(options) | variables)
        profile = _profile.Profile(path)
    if len(profile) == 0:
        print(f"sunfleck profile: {profile}", file=sys.stderr)
        return status or 1
    if options.trace is not None:
        profile.save_trace(options.trace)
    if options.html is not None:
        profile.save_html(options.html)
    print(f"\n{profile}")
    if outputs:
        print("", *profile._timeline_notes(), f"Wrote {' and '.join(outputs)}.", sep="\n")
    return status
