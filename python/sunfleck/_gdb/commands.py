"""The commands that both machines have."""

import itertools
import json
import re

import gdb

from . import ascend, blackhole, command, cpus, frames, mirror, stops

_BREAK = re.compile(
    r"(?P<line>.+?)(?P<filters>(\s+(core|cpu)\s+\S+)*)(\s+if\s+(?P<condition>.+))?", re.DOTALL
)

#: What followed `sunfleck break`, by the breakpoint's number.
_asked: dict[int, str] = {}


class _Prefix(gdb.Command):
    """Look at the cores of the software card. docs/debugging.md has examples."""

    def invoke(self, argument: str, from_tty: bool) -> None:
        if argument:
            raise gdb.GdbError(f"there is no `sunfleck {argument}`; `help sunfleck` lists them")
        gdb.execute("help sunfleck")


class _Stops(gdb.Function):
    """$_sunfleck_stops(CORE, CPU, CONDITION): the condition that `sunfleck break` writes."""

    def invoke(self, *arguments: gdb.Value) -> bool:
        core, name, condition = int(arguments[0]), arguments[1].string(), arguments[2].string()
        cpu = cpus.running()
        if cpu is None or core not in (-1, cpu.core) or (name and cpu.name not in cpus.NAMES[name]):
            return False
        if not condition:
            return True
        # gdb would judge it inside an inlined call, and could follow no pointer.
        selected = gdb.selected_frame()
        mirror.show(cpu)
        try:
            (frames.shown_frame() or selected).select()
            return bool(gdb.parse_and_eval(condition))
        except gdb.error as error:
            print(f"Stopping, since `{condition}` cannot be tested here: {error}")
            if "optimized out" in str(error):
                rebuild = "sunfleck c++ -g -O0" if cpu.is_ascend else "sunfleck debug -O0"
                print(f"`{rebuild}` keeps every variable.")
            return True
        finally:
            selected.select()
            mirror.clear()


def _break(argument: str) -> None:
    """Stop at a line, on one core or one CPU.
    Usage: sunfleck break FILE:LINE [core N] [cpu NAME] [if CONDITION]
    On Ascend, a core's number is that of its block."""
    parts = _BREAK.fullmatch(argument)
    if parts is None or re.search(r"(^|\s)(core|cpu|if)(\s|$)", parts["line"]):
        raise command.misuse(_break)
    words = parts["filters"].split()
    filters = dict(zip(words[::2], words[1::2], strict=True))
    if not filters.get("core", "0").isdecimal() or len(filters) * 2 != len(words):
        raise command.misuse(_break)
    name = cpus.require_name(filters["cpu"]) if "cpu" in filters else ""
    core, condition = int(filters.get("core", -1)), json.dumps(parts["condition"] or "")
    test = f'$_sunfleck_stops({core}, "{name}", {condition})'
    # Until its kernel is built, gdb would say that there is no such file.
    said = gdb.execute(f"break {parts['line']} if {test}", to_string=True)
    made = max(gdb.breakpoints(), key=lambda each: each.number)
    _asked[made.number] = argument
    print(f"Breakpoint {made.number} at {argument}" if made.pending else said.rstrip())


def _tell_of_unreached(_: object) -> None:
    """A misspelt file cannot be refused earlier: its kernel might still have come."""
    for each in gdb.breakpoints():
        if each.number in _asked and each.enabled and each.hit_count == 0:
            print(f"Breakpoint {each.number} was never reached: {_asked[each.number]}")


def _doing(cpu: cpus.Cpu) -> str:
    if cpu.is_in("finished"):
        return "has returned"
    frames.view(cpu)
    frame = frames.shown_frame()
    if frame is None:
        return "has not started"
    if cpus.running() is cpu:
        doing = "is running"
    elif cpu["has_faulted"]:
        doing = "has been stopped by an error"
    else:
        doing = ascend.waiting(cpu) if cpu.is_ascend else blackhole.waiting(cpu)
    file, line = frames.line_of(frame)
    return f"{doing}, at {file}:{line}"


def _cores_text(cpus_alike: list[cpus.Cpu]) -> str:
    if len(cpus_alike) == 1 or cpus_alike[0].core is None:
        return ", ".join(cpu.home for cpu in cpus_alike)
    cores = sorted({cpu.core or 0 for cpu in cpus_alike})
    groups = itertools.groupby(enumerate(cores), lambda pair: pair[1] - pair[0])
    runs = [[core for _, core in run] for _, run in groups]
    return "cores " + ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in runs)


def _without_keywords(argument: str) -> str:
    """`core 3 cpu math`, as `sunfleck break` takes it, means the same as `3 math`."""
    return re.sub(r"^core\s+(?=\d)|(?<!\S)cpu\s+(?=\w+$)", "", argument)


def _where(argument: str) -> None:
    """Say where each CPU of a core is, and what it waits for.
    Usage: sunfleck where [CORE | all]"""
    argument = _without_keywords(argument)
    loaded, viewed = cpus.require_loaded(), frames.viewed()
    if argument == "all" or (not argument and viewed is None):
        alike: dict[str, list[cpus.Cpu]] = {}
        with frames.view_kept():
            for cpu in loaded:
                alike.setdefault(f"{cpu.name} {_doing(cpu)}", []).append(cpu)
        lines = [f"{_cores_text(group)}: {doing}" for doing, group in alike.items()]
    else:
        chosen = (
            cpus.of_core(command.number(argument)) if argument else viewed and viewed.siblings()
        )
        assert chosen
        lines = [f"{chosen[0].home}:"]
        with frames.view_kept():
            for cpu in chosen:
                clock = "" if cpu.is_ascend else f" ({blackhole.clock(cpu)})"
                lines.append(f"{'*' if cpu is viewed else ' '} {cpu.name} {_doing(cpu)}{clock}")
    print("\n".join(lines))


def _cpu(argument: str) -> None:
    """Look at another CPU: its frames and variables, and its core's memory.
    Usage: sunfleck cpu [CORE] NAME
    This lasts until the program goes on."""
    if not 1 <= len(words := _without_keywords(argument).split()) <= 2:
        raise command.misuse(_cpu)
    name = cpus.require_name(words[-1])
    if len(words) == 2:
        on_core = cpus.of_core(command.number(words[0]))
    elif name.startswith("x280"):
        on_core = cpus.require_loaded()
    else:
        on_core = frames.require_viewed().siblings()
    chosen = next((cpu for cpu in on_core if cpu.name in cpus.NAMES[name]), None)
    if chosen is None:
        names = ", ".join(dict.fromkeys(cpu.name for cpu in on_core))
        raise gdb.GdbError(f"no kernel is loaded on a {name} there; there are {names}")
    frames.view(chosen)
    stops.select(chosen, frame := frames.shown_frame())
    if frame is None:
        print(f"It {_doing(chosen)}.")


def _findings(argument: str) -> None:
    """Choose whether to stop at findings and hangs.
    Usage: sunfleck findings on|off"""
    if argument not in ("on", "off"):
        raise command.misuse(_findings)
    stops.Findings.want(argument == "on")


def install() -> None:
    _Prefix("sunfleck", gdb.COMMAND_USER, gdb.COMPLETE_NONE, prefix=True)
    _Stops("_sunfleck_stops")
    gdb.events.exited.connect(_tell_of_unreached)
    command.add("break", _break, gdb.COMPLETE_LOCATION)
    command.add("where", _where)
    command.add("cpu", _cpu)
    command.add("findings", _findings)
