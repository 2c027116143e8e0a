"""From the SCRIPT that a user has named to the command that starts it."""

import os
import shlex
import shutil
import sys
import sysconfig
from pathlib import Path

from sunfleck._commands.arguments import did_you_mean
from sunfleck._text import printable

_SOURCES = {".asc", ".c", ".cc", ".cpp", ".cxx", ".h", ".hpp"}


def search_path() -> str:
    """PATH, and then the commands of Sunfleck's own environment, which need not be activated."""
    return os.pathsep.join(dict.fromkeys([*os.get_exec_path(), sysconfig.get_path("scripts")]))


def _quoted(path: str | Path) -> str:
    return printable(shlex.quote(str(path)))


def pip_install(package: str) -> str:
    return f"{_quoted(sys.executable)} -m pip install {package}"


def why_missing(what: str, name: str) -> str:
    """For a file that is not there. It may be misspelt, or one folder up or down."""
    file, start = Path(name), f"there is no {what} {_quoted(name)}"
    folders = [Path(".."), *filter(os.path.isdir, Path().iterdir())]
    if found := sorted(folder / file for folder in folders if os.path.isfile(folder / file)):
        return f"{start} in this folder; did you mean {' or '.join(map(_quoted, found[:3]))}?"
    near = did_you_mean(file.name, os.listdir(file.parent) if file.parent.is_dir() else [])
    return start + (near or f"; correct the path, which is taken from {_quoted(Path.cwd())}")


def _why_nothing_to_start(name: str, arguments: list[str]) -> str:
    script = Path(name)
    if name == "pytest":
        return f"pytest is not installed: {pip_install('pytest')}"
    if script.is_dir():
        inside = min(script.glob("[!_]*.py"), default=None)
        example = f", such as {_quoted(inside)}" if inside else ""
        return f"{_quoted(name)} is a folder; name a script or a program{example}"
    start = f"there is no script {_quoted(name)}"
    if arguments and Path(whole := f"{name} {arguments[0]}").exists():
        return f"{start}; put a path with spaces in quotes: {_quoted(whole)}"
    if " " in name and shutil.which(name.partition(" ")[0], path=search_path()):
        return f"{start}; give a command without quotes, after --"
    if script.suffix or os.sep in name:
        return why_missing("script", name)
    advice = did_you_mean(name, os.listdir()) or "; correct the name, or install it"
    return f"{start} here, and no such command on PATH{advice}"


def _why_no_program(source: Path) -> str:
    if source.suffix in (".h", ".hpp") or b"kernel_main" in source.read_bytes():
        return f"{_quoted(source)} is a kernel or a header; name the script or program that uses it"
    program = _quoted(os.path.join(os.curdir, source.stem))
    return (
        f"{_quoted(source)} is a source; build it with `sunfleck c++ {_quoted(source)} -o "
        f"{program}`, and name {program} in its place"
    )


def command(name: str, arguments: list[str]) -> list[str]:
    script = Path(name)
    if not script.is_file():
        if (program := shutil.which(name, path=search_path())) is not None:
            return [program, *arguments]
        raise FileNotFoundError(_why_nothing_to_start(name, arguments))
    with script.open("rb") as file:
        first = file.readline(256)
    may_run = os.access(script, os.X_OK)
    if (first.startswith(b"\x7fELF") or script.suffix == ".sh") and not may_run:
        fix = "link it: build without -c" if script.suffix == ".o" else f"chmod +x {_quoted(name)}"
        raise PermissionError(f"{_quoted(name)} is not executable; {fix}")
    # Such as .venv/bin/pytest, which names its own interpreter.
    is_command = first.startswith(b"#!") and script.suffix != ".py" and may_run
    if first.startswith(b"\x7fELF") or is_command:
        return [str(script.absolute()), *arguments]
    if script.suffix == ".sh":
        raise ValueError(f"{_quoted(name)} has no #! line; write -- bash {_quoted(name)}")
    if script.suffix == ".ipynb":  # Python would take it for a dict, and do nothing.
        raise ValueError(f"{_quoted(name)} is a notebook; write -- jupyter execute {_quoted(name)}")
    if script.suffix in _SOURCES:
        raise ValueError(_why_no_program(script))
    return [sys.executable, "--", str(script), *arguments]
