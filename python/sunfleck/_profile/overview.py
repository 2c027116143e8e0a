"""Many runs as text: a row for each kernel or operation."""

import heapq

from sunfleck._profile import terminal, verdict
from sunfleck._profile.model import Entry
from sunfleck._profile.runs import NO_DETAILS, NONE_RECORDED, Runs
from sunfleck._text import printable, table

#: Up to so many runs are each reported in full. Of one name's runs, so many are listed.
FEW = 5
OPERATION_HEAD = ["", "runs", "us", "share", "limit of the longest"]


def report(runs: Runs) -> str:
    if len(runs) <= 1:
        return _in_full(runs.longest) if runs else NONE_RECORDED
    if len(runs) <= FEW:
        parts = [*map(_in_full, runs.entries), _operations(runs)]
    elif len(runs.by_name) == 1:
        parts = [*map(_in_full, runs.detailed(1)), _longest_runs(runs), _operations(runs)]
    else:
        parts = [_operations(runs)]
    return "\n\n".join(parts)


def brief_limit(runs: Runs) -> str:
    """That of the longest."""
    return next((verdict.brief_limit(entry.run) for entry in runs.detailed(1)), NO_DETAILS)


def heading(runs: Runs) -> str:
    text = f"{runs.microseconds:,.1f} us modelled in {len(runs):,} run{'s' * (len(runs) != 1)}"
    return f"{text}, of which {runs.untimed:,} have no time recorded" if runs.untimed else text


def _in_full(entry: Entry) -> str:
    if entry.has_details:
        return terminal.text(entry.run)
    return printable(f"{entry.name}: {entry.microseconds:.1f} us modelled; {NO_DETAILS}")


def operation_row(name: str, runs: Runs) -> list[str]:
    figures = [f"{len(runs):,}", f"{runs.microseconds:,.1f}", f"{runs.share:.1%}"]
    return [name, *figures, brief_limit(runs)]


def _operations(runs: Runs) -> str:
    rows = [OPERATION_HEAD, *(operation_row(name, own) for name, own in runs.by_name.items())]
    return f"{heading(runs)}\n{table(rows, '<>>><')}"


def _longest_runs(runs: Runs) -> str:
    rows = [["run", "us", "limit"]]
    for entry in heapq.nlargest(FEW, runs.entries, key=lambda entry: entry.microseconds):
        limit = brief_limit(Runs([entry], runs.whole))
        rows.append([str(runs.number_of(entry)), f"{entry.microseconds:,.2f}", limit])
    return f"The longest {FEW} of {len(runs):,} runs\n{table(rows, '>><')}"
