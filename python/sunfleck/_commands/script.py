"""What the commands that run a user's script share: the settings' flags, and the start."""

import argparse
import os
import re
import sys
from collections.abc import Collection
from pathlib import Path

from _sunfleck_native import _blackhole, settings


def _flag_of(setting: _blackhole.Setting) -> str:
    return "--" + setting.name.replace("_", "-")


def _help_of(setting: _blackhole.Setting) -> str:
    text = setting.help
    if setting.kind != "switch":
        text += f" Default: {setting.otherwise or setting.default_help}."
    return re.sub(r"\[(.*?)\]\(.*?\)", r"docs/\1", text).replace("`", "").replace("%", "%%")


def add_arguments(parser: argparse.ArgumentParser, own_settings: Collection[str] = ()) -> None:
    """Adds the script, and a flag for each setting but those that the command itself sets."""
    group = parser.add_argument_group("settings")
    for setting in settings.TABLE.values():
        if setting.name in own_settings:
            continue
        flag, meaning = _flag_of(setting), _help_of(setting)
        if setting.kind == "switch":
            group.add_argument(flag, action="store_const", const="1", help=meaning)
        elif setting.name == "rules":
            # Were the last flag to win, an earlier `=error` would be lost without a word.
            group.add_argument(flag, action="append", help=meaning)
        else:
            group.add_argument(flag, help=meaning)
    parser.add_argument("script", metavar="SCRIPT", help="a Python script, or a built C++ program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")


def environment(options: argparse.Namespace) -> dict[str, str]:
    """This process's, with the settings that were given as flags. Refuses a bad one."""
    variables = dict(os.environ)
    for name, setting in settings.TABLE.items():
        if (given := getattr(options, name, None)) is not None:
            text = ",".join(given) if isinstance(given, list) else given
            variables |= settings.variable(name, text, _flag_of(setting))
    return variables


def command(options: argparse.Namespace) -> list[str]:
    script = Path(options.script)
    if not script.is_file():
        raise FileNotFoundError(f"there is no script {script}")
    with script.open("rb") as file:
        is_program = file.read(4) == b"\x7fELF"
    start = [str(script.absolute())] if is_program else [sys.executable, "--", str(script)]
    return [*start, *options.arguments]
