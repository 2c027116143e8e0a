"""What Komorebi has, and Sunfleck refuses."""

from typing import Any, NoReturn

from _sunfleck_native.errors import KomorebiError

CHAINS = "Sunfleck does not model chains; submit their calls as separate commands"
CLASS_PROGRAMS = (
    "Sunfleck does not run programs that are written as Python classes (komorebi.dsl); give"
    " km.Program the kernels' C++"
)


def merge(*programs: object, **options: object) -> NoReturn:
    """Refused."""
    raise KomorebiError("Sunfleck does not model km.merge; use session.load([a, b]) in its place")


def refuse_unmodelled(**options: Any) -> None:
    for name, value in options.items():
        if value:
            raise KomorebiError(f"{name}={value!r} is not modelled by Sunfleck; leave it out")
