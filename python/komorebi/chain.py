"""Chains are refused. The module can be imported, for scripts that use it only as an option."""

from typing import NoReturn

from _sunfleck_native.errors import KomorebiError
from komorebi._refusals import CHAINS


class ChainRefused(KomorebiError):
    """Any use of a chain."""


def _refuse(*arguments: object, **options: object) -> NoReturn:
    raise ChainRefused(CHAINS)


Call = Chain = Range = Read = build = words = _refuse
