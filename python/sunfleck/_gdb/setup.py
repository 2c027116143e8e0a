"""Makes gdb ready for kernels."""

import contextlib
import json
import os

import gdb

from . import ascend, backtraces, blackhole, commands, frames, mirror, stops

#: A kernel's function charges card time, so gdb calls none unless the user allows it.
_SETTINGS = """\
set breakpoint pending on
set print thread-events off
set print inferior-events off
set print symbol-loading off
set print entry-values no
set print static-members off
set may-call-functions off
handle SIGPIPE nostop noprint pass"""


def install() -> None:
    gdb.execute(_SETTINGS, to_string=True)
    # Or else it asks about downloads. Not every gdb is built with it.
    with contextlib.suppress(gdb.error):
        gdb.execute("set debuginfod enabled off")
    for name, value in json.loads(os.environ["_SUNFLECK_DEBUGGER"]).items():
        gdb.execute(f"set environment {name}={value}")
    for part in (commands, blackhole, ascend, frames, backtraces, mirror, stops):
        part.install()
