import argparse
import signal
import subprocess
import sys
import time
from pathlib import Path

from _sunfleck_native import settings
from sunfleck import _profile
from sunfleck._commands import script
from sunfleck._profile import model, outputs
from sunfleck._what_if import answers, study
from sunfleck._what_if.script import Script


def run(command: list[str], environment: dict[str, str]) -> int:
    # Ctrl-C reaches the script too, and what has been recorded by then is still reported.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        status = subprocess.call(command, env=environment)
    finally:
        signal.signal(signal.SIGINT, before)
    return status if status >= 0 else 128 - status


def record(
    options: argparse.Namespace, with_timelines: bool, more: dict[str, str]
) -> tuple[_profile.Profile, int]:
    """The script's profile, and its exit status. `more` is for its environment."""
    command = script.command(options)
    words = {word.partition("=")[0] for word in options.arguments}
    if late := (outputs.FLAGS | {"--what-if"}) & words:
        print(f"sunfleck profile: {min(late)} after the script goes to the script", file=sys.stderr)
    events = _profile.DEFAULT_EVENTS if options.events is None else options.events
    timeline = events if with_timelines else min(events, 0), options.start or 0
    with _profile._recording(*timeline, ("--events", "--from")) as (path, variables):
        status = run(command, script.environment(options) | variables | more)
        return _profile.Profile(path), status


def give(wanted: outputs.Outputs, profile: _profile.Profile, status: int) -> int:
    if status != 0 and len(profile) == 0:
        # The script has said why, and the usual advice would lead away from that.
        print("sunfleck profile: No run was recorded, since the script failed", file=sys.stderr)
        return 1
    return wanted.give(profile)


def what_if(options: argparse.Namespace, wanted: outputs.Outputs) -> int:
    tries = study.DEFAULT_TRIES if options.tries is None else options.tries
    study.check_tries(tries, "--tries")
    environment = script.environment(options)
    if environment.get(settings.TABLE["timing"].variable) == "off":
        raise ValueError("--what-if compares card times, and with timing off there are none")
    start = time.monotonic()
    with answers.asking(surveys=True) as (variables, read_runs):
        profile, status = record(options, bool(wanted.files), variables)
        survey = answers.Answers(read_runs(), "")
    again = Script(script.command(options), environment, time.monotonic() - start)
    own_status = give(wanted, profile, status)
    if status != 0:
        print("sunfleck profile: the script has failed, so no change is tried", file=sys.stderr)
    elif len(profile) != 0:
        print(flush=True)
        print(study.run(again, profile, survey, tries, wanted._opened(profile)))
    return status or own_status


def read(options: argparse.Namespace) -> _profile.Profile:
    """A saved recording, given in place of the script."""
    flags = {"events": "--events", "start": "--from", "tries_changes": "--what-if"}
    flags |= {name: "--" + name.replace("_", "-") for name in settings.TABLE}
    if given := [flag for name, flag in flags.items() if getattr(options, name, None) is not None]:
        raise ValueError(f"{given[0]} is for running a script, and {options.script} is a recording")
    if options.arguments:
        raise ValueError(
            f"{options.arguments[0]} comes after the recording {options.script}; flags go before "
            "it, as in --compare BEFORE AFTER"
        )
    profile = _profile.Profile(options.script)
    if len(profile) == 0:
        raise ValueError(f"{options.script} has no run; make a recording with --save")
    return profile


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
    parser.add_argument(
        "--what-if",
        dest="tries_changes",
        action="store_true",
        default=None,
        help="run the script again with one change at a time, and rank the changes by their gain",
    )
    parser.add_argument(
        "--tries",
        type=int,
        metavar="N",
        help=f"with --what-if: the most changes to try (default: {study.DEFAULT_TRIES})",
    )
    script.add_arguments(parser, own_settings=["profile", "profile_events", "profile_from"])
    options = parser.parse_args(arguments)
    if options.tries is not None and not options.tries_changes:
        raise ValueError("--tries needs --what-if")
    wanted = outputs.Outputs(options)
    if model.is_recording(Path(options.script)):
        profile = read(options)
        status = wanted.give(profile)
        if model.CUT_SHORT in profile.operations:
            raise ValueError(f"{options.script} ends in the middle of a run; record it again")
        return status
    if options.tries_changes:
        return what_if(options, wanted)
    profile, status = record(options, with_timelines=bool(wanted.files), more={})
    own_status = give(wanted, profile, status)
    return status or own_status
