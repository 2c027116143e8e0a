import argparse
import os

from _sunfleck_native import _blackhole
from sunfleck import _examples


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.usage = "sunfleck c++ FILE... -o PROGRAM [COMPILER FLAGS]"
    parser.epilog = (
        "It also builds AscendC: .asc files, and sources with <<<...>>> launches. "
        "With a CATLASS checkout's include folder among the -I flags, its templates take the "
        "place of Sunfleck's."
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
    command = _blackhole.compiler_command(arguments)
    os.execv(command[0], command)
