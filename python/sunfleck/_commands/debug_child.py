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
    # A virtual environment's Python is known by its link.
    link = shutil.which(name)
    program = link if link and os.path.samefile(link, executable) else executable
    wrapper = """sh -c 'exec "$0" "$@"' <&{} >&{} 2>&{}""".format(*_KEPT)
    debug.Session(*session).start(
        [program, *arguments], "--return-child-result", "-ex", f"set exec-wrapper {wrapper}"
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
