import argparse
import signal
import subprocess
import sys
from pathlib import Path

from _sunfleck_native import settings
from sunfleck import _profile
from sunfleck._commands import script
from sunfleck._profile import model, outputs


def run(command: list[str], environment: dict[str, str]) -> int:
    # Ctrl-C reaches the script too, and what has been recorded by then is still reported.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call(command, env=environment)
    finally:
        signal.signal(signal.SIGINT, before)
    return status if status >= 0 else 128 - status


def record(options: argparse.Namespace, with_timelines: bool) -> tuple[_profile.Profile, int]:
    """The script's profile, and its exit status."""
    command = script.command(options)
    if late := outputs.FLAGS & {word.partition("=")[0] for word in options.arguments}:
        print(f"sunfleck profile: {min(late)} after the script goes to the script", file=sys.stderr)
    events = _profile.DEFAULT_EVENTS if options.events is None else options.events
    timeline = events if with_timelines else 0, options.start or 0
    with _profile._recording(*timeline, ("--events", "--from")) as (path, variables):
        status = run(command, script.environment(options) | variables)
        return _profile.Profile(path), status


def read(options: argparse.Namespace) -> _profile.Profile:
    """A saved recording, given in place of the script."""
    flags = {"events": "--events", "start": "--from"}
    flags |= {name: "--" + name.replace("_", "-") for name in settings.TABLE}
    if given := [flag for name, flag in flags.items() if getattr(options, name, None) is not None]:
        raise ValueError(f"{given[0]} is for running a script, and {options.script} is a recording")
    if options.arguments:
        raise ValueError(
            f"{options.arguments[0]} comes after the recording {options.script}; flags go before "
            "it, as in --compare BEFORE AFTER"
        )
    return _profile.Profile(options.script)


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    outputs.add_arguments(parser)
    parser.add_argument(
        "--events",
        type=int,
        help="the most spans and transfers in a run's timeline "
        f"(default: {_profile.DEFAULT_EVENTS})",
    )
    parser.add_argument(
        "--from",
        dest="start",
        type=float,
        metavar="US",
        help="begin the timeline this many microseconds into each run",
    )
    script.add_arguments(parser, own_settings=["profile", "profile_events", "profile_from"])
    options = parser.parse_args(arguments)
    wanted = outputs.Outputs(options)
    if model.is_recording(Path(options.script)):
        return wanted.give(read(options))
    profile, status = record(options, with_timelines=bool(wanted.files))
    own_status = wanted.give(profile)
    return status or own_status
