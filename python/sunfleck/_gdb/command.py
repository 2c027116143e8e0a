"""What the subcommands of `sunfleck` share."""

import inspect
import re
from collections.abc import Callable

import gdb

#: `tiles[3]` is an expression of the kernel's, and `tiles [3]` and `tiles[3:5]` choose a part.
_PART = re.compile(r"(?:(?<!\S)\[([^\]]*)|\[([^\]]*[:,][^\]]*))\]$")


def add(name: str, action: Callable[[str], None], completer: int = gdb.COMPLETE_NONE) -> None:
    """Adds `sunfleck NAME`. The action's docstring is its help."""

    class Subcommand(gdb.Command):
        __doc__ = inspect.getdoc(action)

        def invoke(self, argument: str, from_tty: bool) -> None:
            try:
                action(argument.strip())
            except (gdb.error, ValueError) as error:
                raise gdb.GdbError(str(error)) from None

    Subcommand(f"sunfleck {name}", gdb.COMMAND_USER, completer)


def misuse(action: Callable[[str], None]) -> gdb.GdbError:
    """The error that gives the action's line of usage."""
    lines = (inspect.getdoc(action) or "").splitlines()
    return gdb.GdbError(next(line for line in lines if line.startswith("Usage:")))


def number(expression: str) -> int:
    """A literal, or anything of the kernel's, such as the name of a buffer."""
    return int(expression if expression.isdecimal() else gdb.parse_and_eval(expression))


def split_part(argument: str) -> tuple[str, str]:
    """What stands before a final part such as [0:4,16], and what its brackets hold."""
    part = _PART.search(argument)
    if part is None:
        return argument, ""
    return argument[: part.start()].rstrip(), (part[1] or part[2] or "").replace(" ", "")


def screen_width() -> int | None:
    width = gdb.parameter("width")
    return width if isinstance(width, int) and width > 0 else None
