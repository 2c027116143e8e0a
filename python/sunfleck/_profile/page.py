"""Runs as one self-contained page. page.js draws it, and sets users' text only as text."""

from __future__ import annotations

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sunfleck._profile import analysis, terminal
from sunfleck._profile.model import Cause, Run

_FOLDER = Path(__file__).parent


def page(runs: Sequence[Run], note: str) -> str:
    data = json.dumps({"runs": [_data(run) for run in runs], "note": note}, separators=(",", ":"))
    style, script = ((_FOLDER / name).read_text("utf-8") for name in ("page.css", "page.js"))
    # With no < in it, the data cannot end its element.
    data = data.replace("<", "\\u003c")
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>Sunfleck profile</title>\n<style>\n{style}</style></head>\n<body><main></main>\n"
        f'<script id="data" type="application/json">{data}</script>\n'
        f"<script>\n{script}</script></body></html>\n"
    )


def _cause(cause: Cause) -> dict[str, str]:
    return {"kind": cause.kind, "title": cause.title, "place": cause.place}


def _data(run: Run) -> dict[str, Any]:
    return {
        "name": run.name,
        "heading": analysis.heading(run),
        "limit": analysis.limit(run),
        "leftOut": analysis.left_out(run),
        "cyclesPerMicrosecond": run.cycles_per_microsecond,
        "start": run.start,
        "end": run.end,
        "whoseMean": terminal.whose_mean(run),
        "breakdown": [
            {"name": name, "rows": [_cause(cause) | {"cycles": time} for cause, time in causes]}
            for name, causes in terminal.breakdown(run).items()
        ],
        "causes": [_cause(cause) for cause in run.causes],
        "tracks": [
            {
                "core": track.core,
                "name": track.name,
                "rest": _cause(track.rest),
                "own": track.time("busy", "transfer"),
                "spans": track.spans,
                "cut": track.cut,
            }
            for track in run.tracks
        ],
        "places": run.places,
        "nocs": [
            vars(noc) | {"text": load.text}
            for noc, load in zip(run.nocs, analysis.noc_loads(run), strict=True)
        ],
        "comparison": " ".join([analysis.noc_comparison(run), *analysis.link_loads(run)]).strip(),
        "coreNames": {core: run.core_name(core) for core in analysis.tracks_by_core(run)},
        "operations": run.operations,
        "memoryBytes": run.memory_bytes,
        "peakOperations": run.peak_operations,
        "peakBytes": run.peak_bytes,
    }
