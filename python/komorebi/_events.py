"""What the host learns of its commands."""

from typing import TYPE_CHECKING, Any, NamedTuple, SupportsIndex

import numpy as np

from _sunfleck_native import _blackhole
from _sunfleck_native.coerce import whole
from _sunfleck_native.errors import KomorebiError
from komorebi import abi
from komorebi._release import is_later
from komorebi.bench.power import aiclk_mhz

if TYPE_CHECKING:
    from numpy.typing import NDArray

ROLES = ("reader", "writer", "unpack", "math", "pack")


class Event(NamedTuple):
    """How a command ended. A command with `result=True` has `result` in place of `ticks`."""

    handle: int
    kind: str
    auxiliary: int
    ticks: int | None
    result: int | None = None

    @property
    def tick_mhz(self) -> float:
        return 50.0

    @property
    def microseconds(self) -> float:
        """Card time from the command's issue to its leader's acknowledgement."""
        if self.ticks is None:
            raise KomorebiError(
                "a command with result=True brings its result in place of its time; with"
                " SUNFLECK_KOMOREBI=0.6, `ticks` holds that result"
            )
        return self.ticks / self.tick_mhz

    @property
    def us(self) -> float:
        return self.microseconds


class _LaterEvent(Event):
    """Its sixth field is `tick_mhz`, and a result is in `ticks` too."""

    __slots__ = ()
    _fields = (*Event._fields, "tick_mhz")  # type: ignore[assignment]

    def __repr__(self) -> str:
        return f"Event({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"

    def __reduce__(self) -> tuple[Any, ...]:
        return _later_event, self[:5]


def _later_event(handle: int, kind: str, place: int, ticks: Any, result: Any) -> Event:
    fields = handle, kind, place, result if ticks is None else ticks, result, 50.0
    return tuple.__new__(_LaterEvent, fields)


def events_of(natives: list[_blackhole.Event]) -> list[Event]:
    make = _later_event if is_later() else Event
    return [make(*native.fields()) for native in natives]


def handle_of(handle: SupportsIndex) -> int:
    return whole(handle, "a handle", 64)


class Trace:
    """What each core noted about the first commands of a run.

    Asked about None, it gives None. With SUNFLECK_KOMOREBI=0.6 it does so for a command that was
    not traced too.
    """

    mhz = aiclk_mhz()

    def __init__(self, native: _blackhole.Trace) -> None:
        self._native = native

    @property
    def h(self) -> abi.Headers:
        """Its constants from `kTraceSeen` on number the last axis."""
        return abi.headers()

    @property
    def rows(self) -> "NDArray[np.int64]":
        """`[cores, capacity, 4]`, by sequence number from 1. Zeros for a core outside the group."""
        return np.array(self._native.rows(), np.int64)

    def _ask(self, question: Any, *handles: int | None) -> Any:
        numbers = [handle_of(handle) for handle in handles if handle is not None]
        try:
            return question(*numbers) if len(numbers) == len(handles) else None
        except ValueError as error:
            if is_later():
                return None
            raise ValueError(f"{error}; SUNFLECK_KOMOREBI=0.6 gives None for it") from None

    def command(self, handle: int | None) -> "NDArray[np.int64] | Any":
        """For each rank: the cycles when it took, had written and reported; its ring passes."""
        records = self._ask(self._native.command, handle)
        return None if records is None else np.array(records, np.int64)

    def phases(self, handle: int | None) -> dict[str, float] | Any:
        """Microseconds from the first core's take to each later stage."""
        return self._ask(self._native.phases, handle)

    def lead(self, a: int | None, b: int | None) -> float | Any:
        """Microseconds by which command `a` was acknowledged after `b` was first taken."""
        return self._ask(self._native.lead, a, b)
