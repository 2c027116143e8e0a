"""The `sunfleck` command. Each module of `_commands` is one subcommand."""

import argparse
import importlib
import os
import sys
from collections.abc import Sequence

import sunfleck
from _sunfleck_native import keep_exit_status
from sunfleck._commands.arguments import Parser

COMMANDS = {
    "run": ("run", "run a script, with settings given as flags"),
    "check": ("check", "run a script, and find its races and other hidden mistakes"),
    "profile": ("profile", "run a script, and show where its card time goes"),
    "debug": ("debug", "run a script in gdb, which knows the card's cores"),
    "tune": ("tune", "find the best tile and policy for a matmul on the Atlas A2"),
    "new": ("new", "make a folder with a working program and its test"),
    "demo": ("demo", "show what Sunfleck does"),
    "calibrate": ("calibrate", "compare modelled times with published measurements"),
    "c++": ("compile", "compile a C++ program against Sunfleck"),
    "doctor": ("doctor", "check this installation"),
}
_RUN_KERNELS = {"profile", "tune", "demo", "calibrate"}


def _parser() -> argparse.ArgumentParser:
    listing = "\n".join(f"  {name:11}{summary}" for name, (_, summary) in COMMANDS.items())
    parser = Parser(
        prog="sunfleck",
        description=sunfleck.__doc__,
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"sunfleck {sunfleck.__version__}")
    parser.add_argument(
        "command",
        choices=COMMANDS,
        metavar="COMMAND",
        help="one of those below; each has its own --help",
    )
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if arguments is None else arguments)
    if not _RUN_KERNELS.intersection(words[:1]) or {"-h", "--help"}.intersection(words[1:2]):
        keep_exit_status()
    name = _parser().parse_args(words[:1] or ["--help"]).command
    module, summary = COMMANDS[name]
    parser = Parser(prog=f"sunfleck {name}", description=summary)
    try:
        status: int = importlib.import_module(f"sunfleck._commands.{module}").main(
            parser, words[1:]
        )
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (RuntimeError, ValueError, OSError) as error:
        print(f"sunfleck {name}: {error}", file=sys.stderr)
        return 1
    return status
