"""What the commands that run a user's script share: the settings' flags, and the start."""

import argparse
import difflib
import importlib.util
import os
import re
import sys
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from _sunfleck_native import _blackhole, settings
from sunfleck import _examples
from sunfleck._commands import start
from sunfleck._text import printable


def _flag_of(setting: _blackhole.Setting) -> str:
    return "--" + setting.name.replace("_", "-")


def _help_of(setting: _blackhole.Setting) -> str:
    text = setting.help
    if setting.kind != "switch":
        text += f" Default: {setting.otherwise or setting.default_help}."
    return re.sub(r"\[(.*?)\]\(.*?\)", r"docs/\1", text).replace("`", "").replace("%", "%%")


def _slips(prog: str, script: Path, arguments: list[str]) -> Iterator[str]:
    """What will run, but most likely not as it was meant to."""
    variables = [setting.variable for setting in settings.TABLE.values()]
    for name in os.environ:
        is_unknown = name.startswith("SUNFLECK_") and not name.startswith(tuple(variables))
        if is_unknown and (near := difflib.get_close_matches(name, variables, 1, 0.9)):
            yield f"{name} is no setting, and is ignored; did you mean {near[0]}?"
    if script.suffix != ".py" or not script.is_file():
        return
    text = script.read_bytes()
    given = {word.partition("=")[0] for word in arguments}
    for flag in sorted(given.intersection(map(_flag_of, settings.TABLE.values()))):
        if not re.search(rb"arg(v|parse)|click|typer|" + flag.encode(), text):
            yield f"{flag} after the script goes to the script; put it before {script}"
    if re.search(rb"^def test_", text, re.MULTILINE) and b"__main__" not in text:
        yield f"Python alone runs none of the tests in {script}; write {prog} -- pytest {script}"


class _OwnArguments(argparse.Action):
    """They come last, so the whole command is known by then."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        values: Any,
        option_string: str | None = None,
    ) -> None:
        namespace.arguments = values
        for slip in _slips(parser.prog, Path(namespace.script or ""), values):
            print(f"{parser.prog}: {printable(slip)}", file=sys.stderr)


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
    own = parser.add_argument(
        "arguments", nargs=argparse.REMAINDER, action=_OwnArguments, help="the script's own"
    )
    own.required = False  # Or argparse would ask for them too when the script is missing.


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
    variables["PATH"] = start.search_path()
    variables["_SUNFLECK_PREFIX"] = str(_examples.prefix())
    return variables


def _sunfleck_ttnn_folder() -> Path:
    """Found and not imported, which would take time."""
    spec = importlib.util.find_spec("_sunfleck_ttnn")
    assert spec is not None and spec.origin is not None
    return Path(spec.origin).parent


def command(options: argparse.Namespace) -> list[str]:
    return start.command(options.script, options.arguments)
