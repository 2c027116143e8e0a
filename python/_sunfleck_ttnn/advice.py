"""What a script that `sunfleck run` has started is told when it fails."""

import os
import platform
import shlex
import sys
from types import FrameType, TracebackType

from . import PYTHONS, RELEASE

_PACKAGES = ("komorebi", "sunfleck", "_sunfleck_native")
#: What our calls raise for a user's mistake. Anything else is a bug of ours, and shown whole.
_MISTAKES = (ValueError, TypeError, LookupError, OSError, ImportError, RuntimeError)


def how_to_get_ttnn() -> str:
    if platform.machine() != "x86_64":
        return "ttnn has wheels only for x86-64. Here, sunfleck.launch runs tt-metal kernels"
    if sys.version_info[:2] in PYTHONS:
        return f"install ttnn with {shlex.quote(sys.executable)} -m pip install ttnn=={RELEASE}"
    return (
        f"ttnn needs Python 3.12 or 3.10, and this is {platform.python_version()}. Make one with "
        f"`python3.12 -m venv env && env/bin/pip install ttnn=={RELEASE} pytest`, and name it: "
        "`sunfleck run -- env/bin/python SCRIPT`, or `sunfleck run -- env/bin/pytest`"
    )


def missing_module(name: str) -> ModuleNotFoundError:
    """For ttnn, or for a package that Sunfleck's own Python has."""
    elsewhere = f"Sunfleck is installed in another Python than {sys.executable}"
    if name == "ttnn":
        fix = how_to_get_ttnn()
    elif "_pytest" in sys.modules:
        fix = f"{elsewhere}, whose pytest this is. Activate Sunfleck's, and pip install pytest"
    else:
        fix = (
            f"{elsewhere}. Install it in this one too, or leave the choice to it: "
            "`sunfleck run SCRIPT`"
        )
    return ModuleNotFoundError(f"No module named {name!r}: {fix}", name=name)


def _is_internal(error: BaseException, frame: FrameType) -> bool:
    """Whether the frame only stands between the user and the message."""
    package = str(frame.f_globals.get("__name__")).partition(".")[0]
    # This package only wraps ttnn, whose errors of any kind pass through it.
    is_wrapper = frame.f_code.co_filename.startswith(os.path.dirname(__file__) + os.sep)
    return is_wrapper or (package in _PACKAGES and isinstance(error, _MISTAKES))


def without_internals(error: BaseException) -> TracebackType | None:
    """Its traceback, less Sunfleck's own frames; the same object if it has none, or no other."""
    entries = []
    entry = error.__traceback__
    while entry is not None:
        entries.append(entry)
        entry = entry.tb_next
    kept = [each for each in entries if not _is_internal(error, each.tb_frame)]
    if len(kept) in (0, len(entries)):
        return error.__traceback__
    for each in reversed(kept):
        entry = TracebackType(entry, each.tb_frame, each.tb_lasti, each.tb_lineno)
    return entry
