import argparse
import os

from sunfleck._commands import script


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    script.add_arguments(parser)
    options = parser.parse_args(arguments)
    command = script.command(options)
    os.execve(command[0], command, script.environment(options))
