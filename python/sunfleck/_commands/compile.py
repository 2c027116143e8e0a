import argparse
import os
import subprocess
import sys
from pathlib import Path

from _sunfleck_native import _blackhole
from sunfleck import _examples
from sunfleck._commands import start
from sunfleck._text import printable


def _check_paths(arguments: list[str]) -> None:
    folders = []
    for before, word in zip(["", *arguments], arguments, strict=False):
        if before == "-I" or word.startswith("-I"):
            folders.append(Path(word.removeprefix("-I")))
        elif word.endswith((".asc", ".cpp", ".cc")) and not word.startswith("-"):
            is_input = before not in ("-o", "-MT", "-MQ", "-MF", "-D", "-include")
            if is_input and not os.path.exists(word):
                raise FileNotFoundError(start.why_missing("source", word))
    has_catlass = [os.path.isdir(folder / "catlass") for folder in folders]
    for folder in [] if any(has_catlass) else folders:
        if os.path.isdir(folder / "include/catlass"):
            print(
                f"sunfleck c++: warning: these are Sunfleck's templates; for the checkout's, write "
                f"-I {printable(str(folder / 'include'))}",
                file=sys.stderr,
            )


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.usage = "sunfleck c++ FILE... -o PROGRAM [COMPILER FLAGS]"
    parser.epilog = (
        "It also builds AscendC: .asc files, and sources with <<<...>>> launches. "
        "With a CATLASS checkout's include folder among the -I flags, its templates take the "
        "place of Sunfleck's. Errors are condensed; -v shows all that the compiler says."
    )
    parser.add_argument(
        "--cmake-dir",
        action="store_true",
        help="print the folder for find_package(sunfleck) or (ASC)",
    )
    if arguments in ([], ["-h"], ["--help"]):
        parser.print_help()
        return 0 if arguments else 2
    if arguments == ["--cmake-dir"]:
        print(_examples.prefix() / "lib" / "cmake" / "sunfleck")
        return 0
    _check_paths(arguments)
    command = _blackhole.compiler_command(arguments)
    driver = _examples.prefix() / "bin" / "sunfleck-ascendc"
    if os.path.basename(command[0]) == driver.name or "-v" in arguments:
        os.execv(command[0], command)
    done = subprocess.run(command, stderr=subprocess.PIPE, close_fds=False)
    if done.returncode == 0:
        sys.stderr.buffer.write(done.stderr)
    else:
        subprocess.run([driver, "--condense-errors"], input=done.stderr)
    return done.returncode if done.returncode >= 0 else 128 - done.returncode
