"""What the commands that run a user's script share: the settings' flags, and the start."""

import argparse
import importlib.util
import os
import re
import shutil
import sys
from collections.abc import Collection
from pathlib import Path

from _sunfleck_native import _blackhole, settings
from sunfleck import _examples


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
    parser.add_argument(
        "script",
        metavar="SCRIPT",
        help="a Python script, a built program, or after `--` any command",
    )
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="the script's own")


def environment(options: argparse.Namespace) -> dict[str, str]:
    """This process's, with the settings that were given as flags. Refuses a bad one."""
    variables = dict(os.environ)
    for name, setting in settings.TABLE.items():
        if (given := getattr(options, name, None)) is not None:
            text = ",".join(given) if isinstance(given, list) else given
            variables |= settings.variable(name, text, _flag_of(setting))
    # With these, any Python that the script starts runs ttnn on the software card.
    startup = Path(_sunfleck_ttnn_folder(), "startup")
    variables["PYTHONPATH"] = os.pathsep.join(
        filter(None, [str(startup), variables.get("PYTHONPATH")])
    )
    variables["_SUNFLECK_PREFIX"] = str(_examples.prefix())
    return variables


def _sunfleck_ttnn_folder() -> Path:
    """Found and not imported, which would take time."""
    spec = importlib.util.find_spec("_sunfleck_ttnn")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


def command(options: argparse.Namespace) -> list[str]:
    script = Path(options.script)
    if not script.is_file():
        if (program := shutil.which(options.script)) is not None:
            return [program, *options.arguments]
        raise FileNotFoundError(f"there is no script {script}")
    with script.open("rb") as file:
        first = file.readline(256)
    # Such as .venv/bin/pytest, which names its own interpreter.
    is_command = first.startswith(b"#!") and script.suffix != ".py" and os.access(script, os.X_OK)
    is_program = first.startswith(b"\x7fELF") or is_command
    start = [str(script.absolute())] if is_program else [sys.executable, "--", str(script)]
    return [*start, *options.arguments]
