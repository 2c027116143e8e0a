import argparse

from sunfleck import _examples


def main(parser: argparse.ArgumentParser, arguments: list[str]) -> int:
    parser.parse_args(arguments)
    print("Three C++ kernels add two matrices on a software Blackhole card (examples/map):")
    _examples.load("map").main()
    return 0
