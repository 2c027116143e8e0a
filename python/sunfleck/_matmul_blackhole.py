"""`matmul` on the software Blackhole card, in a session of its own."""

from __future__ import annotations

from typing import Any

from numpy.typing import NDArray

import komorebi as km
from _sunfleck_native import _matmul
from _sunfleck_native.descriptions import session_of
from _sunfleck_native.settings import given_by_programs
from sunfleck._matmul_arguments import refuse_unknown
from sunfleck._report import MatmulReport
from sunfleck.workloads._matrix import fidelity_phases, known_format

_SETTINGS = given_by_programs("blackhole")


def time_matmul(
    inputs: _matmul.Inputs, out: NDArray[Any] | None, options: dict[str, Any]
) -> MatmulReport:
    refuse_unknown(options, ["fidelity", "format", *_SETTINGS], "blackhole")
    settings = {name: value for name, value in options.items() if name in _SETTINGS}
    phases = fidelity_phases(options.get("fidelity", "HiFi4"))
    stored = known_format(options["format"]) if "format" in options else None
    result: Any = inputs.empty_result() if out is None else out
    with km.Session(**settings) as session:
        report = _matmul.on_blackhole(inputs, result, session_of(session), phases, stored)
    return MatmulReport(result, report.microseconds, report.busy, "Blackhole P150")
