"""Two recordings side by side."""

import math

from sunfleck._profile import overview
from sunfleck._profile.runs import Runs
from sunfleck._text import printable, table


def growth(before: Runs, after: Runs) -> float:
    """Of the card time, as a share of what it was."""
    if not before.microseconds:
        return math.inf if after.microseconds else 0
    return (after.microseconds - before.microseconds) / before.microseconds


def text(before: Runs, after: Runs) -> str:
    """A row for each name in either, the largest change first, and the limits that have changed."""
    pairs = {
        name: (before.by_name.get(name, Runs([])), after.by_name.get(name, Runs([])))
        for name in before.by_name | after.by_name
    }
    names = sorted(pairs, key=lambda n: -abs(pairs[n][1].microseconds - pairs[n][0].microseconds))
    rows = [["", "runs before", "after", "us before", "after", "change", ""]]
    rows += [_row(name, *pairs[name]) for name in names]
    lines = [table([*rows, _row("in all", before, after)], "<>>>>>>")]
    for name in names:
        old, new = pairs[name]
        if old and new and old.microseconds != new.microseconds:
            was, now = overview.brief_limit(old), overview.brief_limit(new)
            lines += [printable(f"{name}: the limit was {was}; now {now}")] if was != now else []
    for when, runs in (("before", before), ("after", after)):
        if runs.untimed:
            lines.append(f"{runs.untimed:,} of the runs {when} have no time recorded.")
    return "\n".join(lines)


def _row(name: str, before: Runs, after: Runs) -> list[str]:
    return [
        name,
        *(f"{len(runs):,}" if runs else "-" for runs in (before, after)),
        *(f"{runs.microseconds:,.2f}" if runs else "-" for runs in (before, after)),
        f"{after.microseconds - before.microseconds:+,.2f}",
        "new" if not before else "gone" if not after else f"{growth(before, after):+.1%}",
    ]


def excess(before: Runs, after: Runs, most_percent: float) -> str:
    """Why a CI job should fail; empty if it should not."""
    if before.untimed or after.untimed:
        return "some runs have no time recorded, so the growth is not known; record both again"
    percent = 100 * growth(before, after)
    if percent <= most_percent or math.isclose(percent, most_percent):
        return ""
    return (
        f"card time has grown by {percent:.4g}%, from {before.microseconds:,.2f} to "
        f"{after.microseconds:,.2f} us; --max-growth allows {most_percent:g}%"
    )
