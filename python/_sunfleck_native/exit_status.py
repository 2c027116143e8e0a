"""Python's part of src/report/exit_status.hpp."""

import os
from typing import NoReturn

from _sunfleck_native import _blackhole

TALLIES = "SUNFLECK_CHECK_TALLIES"


def watch() -> None:
    if (tallies := _blackhole.own_tallies()) is None:
        return
    os.environ[TALLIES] = tallies  # It is a copy, from before the library was loaded.
    exit_at_once = os._exit

    def judged_exit(status: int) -> NoReturn:
        exit_at_once(_blackhole.exit_status_for(status))

    os._exit = judged_exit  # It runs no exit handlers.
