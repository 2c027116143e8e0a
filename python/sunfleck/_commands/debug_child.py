"""Under `sunfleck debug --child`, a program becomes this as it launches its first kernel.

The arguments are its executable and its command line. gdb gets the user's streams, and the program
those that the script has given it.
"""

import json
import os
import shutil
import signal
import sys

from sunfleck._commands import debug

#: Where the program's three streams wait. A plain shell redirects only one digit.
_KEPT = (7, 8, 9)


def _take_terminal(launcher: int) -> list[str]:
    """Or else Ctrl-C in gdb would end the script too. Returns gdb's arguments to give it back."""
    try:
        owner = os.tcgetpgrp(0)
    except OSError:  # It is no terminal.
        return []
    if owner != os.getpgid(launcher):  # This is a background job.
        return []
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGTTOU])
    os.setpgid(0, 0)
    os.tcsetpgrp(0, os.getpid())
    # The shell knows nothing of this group, and so could never resume it after Ctrl-Z.
    signal.pthread_sigmask(signal.SIG_SETMASK, [signal.SIGTSTP])
    return ["-ex", f"python import atexit, os; atexit.register(os.tcsetpgrp, 0, {owner})"]


def main(executable: str, name: str, *arguments: str) -> None:
    del os.environ[debug.CHILD_PYTHON]
    launcher, session = json.loads(os.environ.pop(debug.CHILD_SESSION))
    for stream, kept in enumerate(_KEPT):
        os.dup2(stream, kept)
        mode = os.O_WRONLY | os.O_APPEND if stream else os.O_RDONLY
        users = os.open(f"/proc/{launcher}/fd/{stream}", mode | os.O_NOCTTY)
        os.dup2(users, stream)
        os.close(users)
    signal.pthread_sigmask(signal.SIG_SETMASK, [])
    first = ["--return-child-result", *_take_terminal(launcher)]
    # A virtual environment's Python is known by its link.
    link = shutil.which(name)
    program = link if link and os.path.samefile(link, executable) else executable
    wrapper = """sh -c 'exec "$0" "$@"' <&{} >&{} 2>&{}""".format(*_KEPT)
    debug.Session(*session).start(
        [program, *arguments], *first, "-ex", f"set exec-wrapper {wrapper}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
