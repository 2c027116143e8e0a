"""The sentence that names a run's limit: a kernel or a pipe, and then why."""

from __future__ import annotations

from collections import Counter, defaultdict

from sunfleck._profile import diagnoses
from sunfleck._profile.analysis import FULL, mean_totals, noc_loads, working_cores
from sunfleck._profile.diagnoses import Finding
from sunfleck._profile.model import COMPUTE_CPUS, Run, Track

#: If every kernel is idle for more than this share of the run, none of them is the limit.
NEARLY_IDLE = 0.8


def limit(run: Run) -> str:
    sentence = "; ".join(finding.sentence for finding in _findings(run))
    if run.cut_short:
        return f"the run ended before its kernels had finished; until then, {sentence}"
    return sentence


def brief_limit(run: Run) -> str:
    """For a row of a table."""
    return "unfinished" if run.cut_short else "; ".join(each.brief for each in _findings(run)[:2])


def _findings(run: Run) -> list[Finding]:
    if not run.tracks:
        return [Finding("the kernel does nothing", "does nothing")]
    turns, crowding = diagnoses.turns(run), diagnoses.crowding(run)
    idle = min(track.time("idle") for track in run.tracks) / run.end if run.nocs else 0
    remark = f"every kernel is idle for at least {idle:.0%} of the run"
    if idle > NEARLY_IDLE:
        return [_idle_limit(run, remark), *turns, *crowding]
    if turns:
        return [*turns, *crowding]
    first, *more = [_kernel_limit(run, not crowding)] if run.nocs else _pipe_limit(run)
    if idle > 0.5:
        first = first._replace(sentence=f"{first.sentence}; but {remark}, so give it more work")
    # More cores would only wait for the same memory.
    few = [] if any(finding.is_of_memory for finding in crowding) else diagnoses.few_cores(run)
    return [first, *more, *crowding, *diagnoses.uneven_work(run), *few]


def _kernel_of(track_name: str) -> str:
    if track_name.startswith("x280"):
        return f"thread's core {track_name[-1]}"
    return "compute" if track_name in COMPUTE_CPUS else track_name


def _subject(kernel: str) -> str:
    return kernel if kernel == "compute" else f"the {kernel}"


def _own_time(run: Run, tracks: list[Track]) -> int:
    """For how long a kernel on one core is neither idle nor held up by another kernel."""
    longest = max(track.time("busy", "transfer") for track in tracks)
    if len(tracks) == 1:
        return longest
    # Compute's three CPUs may take turns, and then the kernel is busier than any one of them.
    held_up = sum(
        cycles
        for track in tracks
        for cause, cycles in track.totals.items()
        if (cause.kind == "buffer" and cause.peer not in COMPUTE_CPUS)
        or (cause.kind == "wait" and not cause.text.startswith(COMPUTE_CPUS))
    )
    return max(longest, run.end - held_up - max(track.time("idle") for track in tracks))


def _kernel_limit(run: Run, names_bottleneck: bool) -> Finding:
    kernels = defaultdict(list)
    for track in run.tracks:
        kernels[track.core, _kernel_of(track.name)].append(track)
    core, kernel = max(kernels, key=lambda key: _own_time(run, kernels[key]))

    # Who waits for that kernel: compute by preference, since keeping it fed is the aim.
    waits: Counter[tuple[str, str]] = Counter()
    for name, totals in mean_totals(run).items():
        for cause, cycles in totals.items():
            if cause.kind == "buffer" and _kernel_of(cause.peer) == kernel != _kernel_of(name):
                waits[_kernel_of(name), cause.text.partition(" in ")[2]] += round(cycles)
    start = ""
    for (waiter, buffer), cycles in waits.most_common(1):
        start = f"{_subject(waiter)} waits {cycles / run.end:.0%} on {buffer}; "

    track = max(kernels[core, kernel], key=lambda track: track.time("busy", "transfer"))
    where = f"on {run.core_name(core)} " if len(working_cores(run)) > 1 else ""
    sentence, brief, _ = _occupation(run, track, names_bottleneck)
    return Finding(f"{start}{_subject(kernel)} is the limit: {where}{sentence}", brief)


def _idle_limit(run: Run, remark: str) -> Finding:
    awaited = {cause.text for cause in run.causes if cause.kind == "idle"}
    if any("messages" in text for text in awaited):
        cause, remedy = "the latency of messages and commands", "keep more in flight"
    else:
        cause, remedy = "issuing commands", "give each more work or keep more in flight"
    return Finding(f"{remark}; {cause} is the limit, so {remedy}", cause)


def _occupation(run: Run, track: Track, names_bottleneck: bool) -> Finding:
    if track.time("busy") >= track.time("transfer"):
        who = track.name if track.name in COMPUTE_CPUS else "it"
        busy = f"busy {track.time('busy') / run.end:.0%}"
        return Finding(f"{who} is {busy} of the time", f"{track.name} {busy}")
    waits: Counter[tuple[str, str]] = Counter()
    for cause, cycles in track.totals.items():
        waits[cause.text, cause.peer] += cycles if cause.kind == "transfer" else 0
    (((what, noc), cycles),) = waits.most_common(1)
    reasons = [f", where {n.bottleneck}" for n in noc_loads(run) if n.name == noc and n.bottleneck]
    share = f"{cycles / run.end:.0%}"
    return Finding(
        f"it waits {share} for {what}{''.join(reasons) if names_bottleneck else ''}",
        f"{track.name}'s {what.split()[1] if noc else 'transfers'} {share}",
    )


def _pipe_limit(run: Run) -> list[Finding]:
    totals = mean_totals(run)
    busy = {
        name: sum(cycles for cause, cycles in causes.items() if cause.kind == "busy") / run.end
        for name, causes in totals.items()
    }
    pipe = max(busy, key=busy.__getitem__)
    # The unit that computes, since keeping it fed is the aim; or if that is the limit, its loader.
    core = pipe[: pipe.rfind(" ") + 1]
    unit = "M" if "M" in totals else f"{core}V"
    waiter = f"{core}MTE2" if pipe == unit else unit
    waits: dict[str, float] = defaultdict(float)
    for cause, cycles in totals.get(waiter, {}).items():
        if cause.waits:
            waits[cause.text] += cycles / run.end
    start = ""
    if waits:
        longest = max(waits, key=waits.__getitem__)
        start = f"{waiter} waits {waits[longest]:.0%} on {longest}; "
    text = f"{start}{pipe} is the limit: it is busy {busy[pipe]:.0%} of the time"
    if busy[pipe] >= FULL:
        return [Finding(text, f"{pipe} busy {busy[pipe]:.0%}")]
    text += ", so the pipes or cores could overlap more"
    return [Finding(text, f"{pipe} busy {busy[pipe]:.0%}"), *diagnoses.barriers(run)]
