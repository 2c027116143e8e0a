import argparse
import json
import shlex
import shutil
from collections.abc import Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from _sunfleck_ttnn.advice import how_to_get_ttnn
from sunfleck import _compile_commands, _examples
from sunfleck._commands import start
from sunfleck._compile_commands import BRISC, NCRISC, TRISC
from sunfleck._text import printable


class Kind(NamedTuple):
    """Its files are those of examples/starters/NAME."""

    summary: str
    #: The sources that an editor should parse, with their flags.
    sources: Mapping[str, Sequence[str]]
    #: More folders of examples/, with their places in the new one.
    borrowed: Mapping[str, str]


KINDS = {
    "komorebi": Kind(
        "a Komorebi program that adds two matrices",
        {"kernels/reader.cpp": BRISC, "kernels/writer.cpp": NCRISC, "kernels/compute.cpp": TRISC},
        {"map/kernels": "kernels"},
    ),
    "metal": Kind(
        "tt-metal kernels that multiply two matrices",
        {
            "kernels/dataflow/reader.cpp": NCRISC,
            "kernels/dataflow/writer.cpp": BRISC,
            "kernels/compute/matmul.cpp": TRISC,
        },
        {},
    ),
    "ttnn": Kind("a feed-forward block in ttnn", {}, {}),
    # No editor parses a launch's <<<...>>>, so main.asc is left out.
    "ascendc": Kind(
        "an AscendC operator for SwiGLU",
        {"swiglu.h": ["-xc++-header"], "host.h": ["-xc++-header"]},
        {"starters/ascend_host": "."},
    ),
    "catlass": Kind("a CATLASS matmul", {"main.cpp": []}, {"starters/ascend_host": "."}),
}


def _copy(source: Path, target: Path) -> None:
    """Without the modes, since the installation may be read-only."""
    for file in source.rglob("*"):
        name = file.relative_to(source)
        if file.is_file() and "__pycache__" not in name.parts:
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target / name)


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.add_argument("name", metavar="NAME", help="the folder to make; it may exist if empty")
    parser.add_argument(
        "--kind",
        choices=KINDS,
        default="komorebi",
        metavar="KIND",
        help="; ".join(f"{name}: {kind.summary}" for name, kind in KINDS.items())
        + " (default: %(default)s)",
    )
    options = parser.parse_args(arguments)
    folder, kind = Path(options.name).resolve(), KINDS[options.kind]
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise FileExistsError(f"{folder} exists and is not an empty folder; choose another name")
    for source, place in {f"starters/{options.kind}": ".", **kind.borrowed}.items():
        _copy(_examples.prefix() / "examples" / source, folder / place)
    if commands := _compile_commands.entries(folder, kind.sources):
        (folder / "compile_commands.json").write_text(json.dumps(commands, indent=2) + "\n")
    # A pytest on PATH may be another Python's.
    has_pytest = shutil.which("pytest", path=start.search_path()) and find_spec("pytest")
    steps = [
        *([] if has_pytest else [start.pip_install("pytest")]),
        f"cd {printable(shlex.quote(str(folder)))}",
        "sunfleck run -- pytest -q",
        "sunfleck check program.py",
        "sunfleck profile program.py",
    ]
    print(f"Made {kind.summary}. Next:", *steps, sep="\n  ")
    if options.kind == "ttnn" and find_spec("ttnn") is None:
        print(f"But first: {how_to_get_ttnn()}")
    return 0
