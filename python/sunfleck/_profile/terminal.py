"""A run as text."""

from sunfleck._profile import analysis, critical_path, verdict
from sunfleck._profile.model import Cause, Run
from sunfleck._text import printable, table

#: Causes below this share of the run are added up in one row.
SMALL = 0.005
PATH_ROWS = 5


def breakdown(run: Run) -> dict[str, list[tuple[Cause, float]]]:
    """For each name of a track, rows that add up to the run's time, and then its zones."""
    tracks = {}
    for name, totals in analysis.mean_totals(run).items():
        times = {cause: time for cause, time in totals.items() if cause.kind != "zone" and time}
        small = {cause: time for cause, time in times.items() if time < SMALL * run.end}
        if len(small) > 1:
            times = {cause: time for cause, time in times.items() if cause not in small}
            times[Cause("other", f"causes ({len(small)})")] = sum(small.values())
        tracks[name] = [*times.items(), *(row for row in totals.items() if row[0].kind == "zone")]
    return tracks


def whose_mean(run: Run) -> str:
    working = analysis.tensix_cores(run, analysis.working_cores(run))
    cores = len(analysis.tensix_cores(run, analysis.tracks_by_core(run)))
    who = f"core {min(working)}" if len(working) == 1 else f"mean of {len(working)} cores"
    return who if len(working) == cores else f"{who}; {cores - len(working)} do far less"


def path_rows(run: Run) -> list[critical_path.Row]:
    """They add up to the run's time."""
    rows = critical_path.rows(run)
    if len(rest := rows[PATH_ROWS:]) > 1:
        others = Cause("other", f"steps ({len(rest)})")
        rows[PATH_ROWS:] = [critical_path.Row("", others, sum(row.cycles for row in rest), [])]
    return rows


def text(run: Run) -> str:
    def figures(cycles: float) -> list[str]:
        return [f"{run.microseconds(cycles):.2f}", f"{cycles / run.end:.1%}"]

    rows = [["", whose_mean(run), "us", "share", ""]]
    for name, causes in breakdown(run).items():
        for index, (cause, cycles) in enumerate(causes):
            title = f"({cause.title})" if cause.kind == "zone" else cause.title
            rows.append([name if index == 0 else "", title, *figures(cycles), cause.place])
    if run.path:
        rows.append([""] * 5)
        rows.append(["", f"the critical path {critical_path.extent(run)}", "", "", ""])
    for name, cause, cycles, cores in path_rows(run):
        where = [cause.place, critical_path.cores_text(run, cores) if cores else ""]
        title = critical_path.title(cause)
        rows.append([name, title, *figures(cycles), ", ".join(filter(None, where))])
    lines = [printable(f"{run.name}: {analysis.heading(run)}"), table(rows, "<<>><")]
    lines += [load.text for load in analysis.noc_loads(run) if load.rate >= 1]
    lines += analysis.link_loads(run)
    lines += filter(None, [analysis.noc_comparison(run)])
    return "\n".join([*lines, "=> " + printable(verdict.limit(run))])
