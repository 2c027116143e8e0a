"""Runs as one self-contained page. page.js draws it, and sets users' text only as text."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

from sunfleck._profile import analysis, critical_path, overview, terminal, verdict
from sunfleck._profile.model import Cause, Run
from sunfleck._profile.runs import NONE_RECORDED, Runs

_FOLDER = Path(__file__).parent
#: The page has the longest runs, and the longest of each of the names with the most time.
LONGEST_RUNS = 20
NAMES_THAT_OPEN = 100


def page(runs: Runs, most_bytes: float = math.inf) -> str:
    """To keep within `most_bytes`, runs but the longest lose their timelines, or are left out."""
    data = _json(_contents(runs, most_bytes))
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


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def _shown(runs: Runs, most_bytes: float) -> list[dict[str, Any]]:
    names = [*runs.by_name.values()][:NAMES_THAT_OPEN]
    of_names = [each for own in names for each in own.detailed(1)]
    longest = sorted(runs.detailed(LONGEST_RUNS), key=lambda entry: -entry.microseconds)
    shown: list[dict[str, Any]] = []
    used = 0
    for entry in dict.fromkeys([*longest[:1], *of_names, *longest]):
        data: dict[str, Any] = _data(entry.run) | {"number": runs.number_of(entry)}
        size = len(_json(data))
        # Timelines get half of the room, so that many runs still have all the rest.
        if shown and used + size > most_bytes / 2:
            data["tracks"] = [track | {"spans": [], "cut": 0} for track in data["tracks"]]
            data["leftOut"] = f"This page has no room for it; run {data['number']} alone shows it."
            if used + (size := len(_json(data))) > most_bytes:
                break
        shown.append(data)
        used += size
    return sorted(shown, key=lambda data: data["number"])


def _contents(runs: Runs, most_bytes: float) -> dict[str, Any]:
    return {
        "heading": overview.heading(runs) if runs else NONE_RECORDED,
        "count": len(runs),
        "operations": [
            {
                "name": name,
                "count": len(own),
                "microseconds": own.microseconds,
                "share": own.share,
                "limit": overview.brief_limit(own),
            }
            for name, own in runs.by_name.items()
        ],
        "runs": _shown(runs, most_bytes),
    }


def _path(run: Run) -> dict[str, Any]:
    rows = [
        _cause(cause)
        | {"name": name, "title": critical_path.title(cause), "cycles": cycles}
        | ({"core": cores[0], "cores": critical_path.cores_text(run, cores)} if cores else {})
        for name, cause, cycles, cores in terminal.path_rows(run)
    ]
    return {"extent": critical_path.extent(run), "rows": rows}


def _cause(cause: Cause) -> dict[str, Any]:
    return {"kind": cause.kind, "title": cause.title, "place": cause.place}


def _data(run: Run) -> dict[str, Any]:
    return {
        "name": run.name,
        "heading": analysis.heading(run),
        "limit": verdict.limit(run),
        "path": _path(run) if run.path else None,
        "windows": run.windows and {"step": run.windows.step, "busy": run.windows.busy},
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
