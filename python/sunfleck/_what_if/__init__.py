"""`what_if`: what a program would gain from each of a few changes, by running it with them."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Callable, Iterator

from sunfleck._profile import profile
from sunfleck._what_if import study
from sunfleck._what_if.answers import ask
from sunfleck._what_if.gains import Gain
from sunfleck._what_if.report import WhatIf

__all__ = ["Gain", "WhatIf", "what_if"]


def what_if(function: Callable[[], object], *, tries: int = study.DEFAULT_TRIES) -> WhatIf:
    """Call `function` under a profile, then plainly, and then with each of up to `tries` changes.

    Each call must start and end its runs. All but the first have their printing hidden. The changes
    reach every run of the process, so no other thread may run kernels meanwhile.
    """
    study.check_tries(tries, "tries")

    def first(variables: dict[str, str]) -> str:
        with _environment(variables):
            function()
        return ""

    def again(variables: dict[str, str]) -> str:
        hidden = io.StringIO()
        try:
            with contextlib.redirect_stdout(hidden), contextlib.redirect_stderr(hidden):
                return first(variables)
        except Exception as error:
            return f"{type(error).__name__}: {error}".partition("\n")[0].rstrip(": ")

    with profile(events=0) as recorded:
        survey = ask(first, surveys=True)
    if len(recorded) == 0:
        raise RuntimeError(str(recorded))
    return study.run(again, recorded, survey, tries)


@contextlib.contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)
