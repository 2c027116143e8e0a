"""A parser whose errors say what may have been meant."""

import argparse
import difflib
import os
from collections.abc import Iterable
from typing import Any, NoReturn

from sunfleck._text import printable


def did_you_mean(word: str, known: Iterable[str]) -> str:
    """The end of a message; empty if nothing is near."""
    near = difflib.get_close_matches(word, list(known), n=1, cutoff=0.7)
    return f"; did you mean {printable(near[0])}?" if near else ""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """One line: the usage, with every setting, would bury it."""
        start, _, words = message.partition(": ")
        advice = ""
        if start == "unrecognized arguments":
            advice = self._advice_on_stray(words.partition(" ")[0].partition("=")[0])
        if not advice and "; " not in message and "choose from" not in message:
            advice = f"; see {self.prog} --help"
        self.exit(2, f"{self.prog}: error: {printable(message)}{advice}\n")

    def _advice_on_stray(self, word: str) -> str:
        for action in self._actions:
            if action.option_strings and word in (action.choices or ()):
                return f"; write {action.option_strings[0]} {word}"
        if word == "-m" and any(action.dest == "script" for action in self._actions):
            return f"; for a module, write {self.prog} -- python -m MODULE"
        return did_you_mean(word, self._option_string_actions)

    def _check_value(self, action: argparse.Action, value: Any) -> None:
        try:
            super()._check_value(action, value)
        except argparse.ArgumentError as error:
            if action.dest == "command" and os.path.isfile(value):
                error.message = f"{value} is a file; to run it, write {self.prog} run {value}"
            else:
                error.message += did_you_mean(str(value), map(str, action.choices or ()))
            raise
