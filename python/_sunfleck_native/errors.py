"""What the card's interface raises. The extension makes these by name, and sets the attributes."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from _sunfleck_native import _blackhole


class KomorebiError(RuntimeError):
    """The base of the errors below."""


class ProgramError(KomorebiError):
    """A kernel does not compile, there is no compiler, or the description is wrong."""


class KernelSizeError(ProgramError):
    """The kernels do not fit the part of L1 that holds them."""


class KernelInstructionError(ProgramError):
    """A kernel divides floats or takes a square root, which the card's CPUs cannot."""


class L1BudgetError(ProgramError):
    """The buffers do not fit L1. `table` has a line for each use of it."""

    table = ""


class L1LayoutError(L1BudgetError):
    """Programs that share cores declare one buffer in different ways."""


class OverlayError(ProgramError):
    """A part of an overlay cannot be built, or cannot run from a slot."""


class BuildError(ProgramError):
    """A thread's C cannot be built, or would not link on the card."""


class ThreadFailed(KomorebiError):
    """The thread on `cluster` has failed, or has not ended in time. The run goes on."""

    cluster: int
    results: dict[int, Any]
    _results: "dict[int, _blackhole.ThreadResult]"


class ChannelError(KomorebiError):
    """A transfer during a run needs the host channel, and the session has none."""


class WaitTimeout(KomorebiError):
    """The host's timeout passed. The `pending` commands go on, and can be waited for again."""

    pending: list[int]


class StopTimeout(WaitTimeout):
    """The same, in `Run.stop`."""


class CommandRejected(KomorebiError):
    """The dispatcher refused a command. The run goes on."""

    handle: int
    reason: int
    reason_name: str


class KernelFailed(KomorebiError):
    """The run ended because a kernel crashed, broke a rule or missed a deadline."""

    result: dict[str, Any] | None = None
    cores: Sequence[dict[str, Any]] = ()
    _core_numbers: Sequence[int] = ()


class CommandTimeout(KernelFailed):
    """A command missed its deadline. That ends the run, and `cores` are those that did not report.

    If it was `given_up`, the run goes on, `cores` are all of its group, and `recovered` lists those
    that were reset.
    """

    handle: int
    slot: int
    sequence: int
    group: tuple[int, int]
    given_up = False
    recovered: Any = False
    island = 0
    _reset: list[int]
    _states: "Sequence[_blackhole.CoreState]" = ()
    _gave: tuple[int, str, int, str]


class MessagesGaveUp(CommandTimeout):
    """A run of routed messages missed its deadline because a core gave up."""

    gave: dict[str, Any]


class EngineRejected(KomorebiError):
    """The card would not start a graph or stream. The run goes on."""

    reason: int
    reason_name: str


class EngineFailed(KomorebiError):
    """Never seen by a program: `Run.wait_engine` makes an `EngineError` of it."""

    event: "_blackhole.EngineEvent"
    earlier: "list[_blackhole.EngineEvent]"


class EngineTimeout(WaitTimeout):
    """The host's timeout passed. The graph or stream goes on, and can be waited for again."""


class CardBusy(KomorebiError):
    """Another process holds a real card. Never raised here: each session has a card of its own."""

    pid: int


class CardNotReady(KomorebiError):
    """A real card needs `kmr setup`. Never raised here."""


class NotServed(KomorebiError):
    """A real card has not answered on the host channel. Never raised here."""


class StackError(ProgramError):
    """Never raised here: a stack that is too large is a finding, when it is used."""


class SlowCodeError(ProgramError):
    """Never raised here: slow code is metered, and shows in the profile."""


class CommandOrderWarning(UserWarning):
    """Never given here: a race between commands is a finding of `sunfleck check`."""


class CrossingWarning(UserWarning):
    """Never given here: an address that cannot cross a link is an error, or a finding."""


class StartError(KomorebiError):
    """The kernels did not all reach their `run` loops."""


class GridTimeout(KomorebiError):
    """The kernels did not return after the stop."""


class WallLimitExceeded(KomorebiError):
    """A run used up its wall-clock limit. The text says where each kernel was."""


class HeaderError(ValueError):
    """A header holds something that cannot be read without a compiler."""


class DoesNotFit(ValueError):
    """These settings need more memory than the machine has. `sweep` skips such a point."""


class MatmulTypeError(TypeError, ValueError):
    """`matmul` got a dtype, or an option, that it does not take. Either base catches it."""


# The public names, by which tracebacks show them and pickles find them.
for _error in (KomorebiError, *KomorebiError.__subclasses__(), *ProgramError.__subclasses__()):
    _error.__module__ = "komorebi"
for _error in (CommandTimeout, MessagesGaveUp, EngineTimeout, StopTimeout, L1LayoutError):
    _error.__module__ = "komorebi"
CommandOrderWarning.__module__ = CrossingWarning.__module__ = "komorebi"
HeaderError.__module__ = "komorebi.abi"
DoesNotFit.__module__ = MatmulTypeError.__module__ = "sunfleck"
EngineFailed.__module__ = __name__
