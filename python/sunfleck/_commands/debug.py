import argparse
import functools
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple, NoReturn

from sunfleck import _gdb
from sunfleck._commands import script

_INSTALL = "on Debian or Ubuntu, `sudo apt install gdb`"
_LEAST_GDB = 12
_LEAST_PYTHON = (3, 10)
_GREETING = (
    r"`run` starts the script, and stops at its first finding. "
    r"`sunfleck break FILE:LINE core N`\nstops at a line, and `help sunfleck` lists the rest.\n"
)
#: Time stopped in gdb would count against a limit, and a step cannot follow a kernel to another
#: thread. Neither changes a result or a card time.
_SETTINGS = {"threads": "1", "wall_limit": "0"}


#: For --child: see src/base/debugger.cpp and debug_child.py.
CHILD_PYTHON, CHILD_SESSION = "_SUNFLECK_CHILD_PYTHON", "_SUNFLECK_CHILD_SESSION"


class Session(NamedTuple):
    #: With the user's commands.
    gdb: list[str]
    #: Variables for the script alone. Its PYTHONPATH must not reach gdb's Python.
    changes: dict[str, str]

    def start(self, command: list[str], *first: str) -> NoReturn:
        """Replaces this process. `first` are arguments for gdb, before the user's."""
        arguments = [
            *(self.gdb[0], "--quiet", "-ix", str(Path(_gdb.__file__).with_name("load.py"))),
            # A Python may come with commands such as py-bt, in a file that gdb would warn of.
            *("-iex", f"add-auto-load-safe-path {os.path.realpath(command[0])}-gdb.py"),
            *(*first, *self.gdb[1:], "--args", *command),
        ]
        environment = {name: text for name, text in os.environ.items() if name not in self.changes}
        environment["_SUNFLECK_DEBUGGER"] = json.dumps(self.changes)
        os.execve(arguments[0], arguments, environment)


def find_gdb() -> str:
    """The path of a gdb that can run our commands. Raises RuntimeError with the fix."""
    gdb = shutil.which("gdb")
    if gdb is None:
        raise RuntimeError(f"there is no gdb on the PATH; install it: {_INSTALL}")
    question = (
        "python import gdb.unwinder, re, sys; "
        rf"print(int(re.search(r'\d+', gdb.VERSION)[0]) >= {_LEAST_GDB} "
        f"and sys.version_info >= {_LEAST_PYTHON})"
    )
    answer = subprocess.run(
        [gdb, "-nx", "-batch", "-ex", question], capture_output=True, stdin=subprocess.DEVNULL
    ).stdout.split()
    if answer[-1:] != [b"True"]:
        problem = "is too old" if answer[-1:] == [b"False"] else "cannot run Python"
        raise RuntimeError(
            f"{gdb} {problem}; install gdb {_LEAST_GDB} or later, built with Python "
            f"{'.'.join(map(str, _LEAST_PYTHON))} or later: {_INSTALL} (not gdb-minimal)"
        )
    return gdb


def _with_interpreter(command: list[str]) -> list[str]:
    """gdb starts only programs, so this does what the system would with a first line of #!."""
    with open(command[0], "rb") as file:
        first = file.readline(256)
    if not first.startswith(b"#!"):
        return command
    return [*os.fsdecode(first[2:]).strip().split(maxsplit=1), *command]


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    # One list, since their order matters.
    add_order = functools.partial(parser.add_argument, dest="orders", action="append")
    add_order(
        "--ex",
        "-ex",
        type="--eval-command={}".format,
        metavar="COMMAND",
        help="for gdb to run first",
    )
    add_order(
        "--commands", "-x", type="--command={}".format, metavar="FILE", help="a file of those"
    )
    parser.add_argument(
        "--batch",
        action="store_true",
        help="leave gdb after those commands",
    )
    parser.add_argument(
        "-O0",
        dest="unoptimised",
        action="store_true",
        help="build Blackhole kernels unoptimised, to see every variable; card times then grow",
    )
    parser.add_argument(
        "--child",
        action="store_true",
        help="run the script plainly, and start gdb on each program of its that runs kernels",
    )
    script.add_arguments(parser, own_settings=_SETTINGS)
    options = parser.parse_args(arguments)
    if options.batch and not options.orders:
        parser.error("--batch needs something to do, such as `--ex run --ex backtrace`")
    command, wanted = script.command(options), script.environment(options)
    wanted |= {f"SUNFLECK_{name.upper()}": value for name, value in _SETTINGS.items()}
    if options.unoptimised:
        wanted["_SUNFLECK_UNOPTIMISED"] = "1"
        # Such code takes far more stack than the card's would.
        wanted["SUNFLECK_RULES"] = f"stack-size=off,{wanted.get('SUNFLECK_RULES', '')}".rstrip(",")
    changes = {name: value for name, value in wanted.items() if os.environ.get(name) != value}
    first = ["--batch"] if options.batch else ["-ex", f"echo {_GREETING}"]
    session = Session([find_gdb(), *first, *(options.orders or [])], changes)
    if not options.child:
        session.start(_with_interpreter(command))

    wanted[CHILD_PYTHON] = sys.executable
    wanted[CHILD_SESSION] = json.dumps([os.getpid(), session])
    # This process stays, since the script may redirect its own streams and gdb needs the user's.
    status = subprocess.call(command, env=wanted)
    return status if status >= 0 else 128 - status
