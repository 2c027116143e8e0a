"""Tells the card which operation is running, and at which of the user's lines."""

import atexit
import ctypes
import difflib
import functools
import os
import signal
import sys
import sysconfig
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType, ModuleType
from typing import Any

from ._native import Question


def _file_of(frame: FrameType) -> bytes:
    """A notebook's cell is called In[3], as in its tracebacks, and not by its temporary file."""
    file = frame.f_code.co_filename
    shell = sys.modules["IPython"].get_ipython() if "IPython" in sys.modules else None
    if shell and hasattr(shell.compile, "format_code_name"):  # IPython 7 has none.
        _, file = shell.compile.format_code_name(file) or ("", file)
    return os.fsencode(file)


class _Watch:
    def __init__(self, wheel: str, library: ctypes.CDLL) -> None:
        self._not_the_users = (wheel + os.sep, __file__)
        libraries = (sysconfig.get_path(name) + os.sep for name in ("stdlib", "purelib", "scripts"))
        self._not_callers = (*self._not_the_users, *libraries, "<frozen ")
        self._library = library
        self._lock = threading.RLock()
        self._is_inside = False
        self._is_interrupted = False
        self._question = Question(lambda: self._is_interrupted)

    def around(self, call: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(call)
        def watched(operation: Any, /, *arguments: Any, **keywords: Any) -> Any:
            with self._lock:
                if self._is_inside:
                    return call(operation, *arguments, **keywords)
                with self._operation(operation.python_fully_qualified_name, sys._getframe()):
                    return call(operation, *arguments, **keywords)

        return watched

    @contextmanager
    def _operation(self, name: str, frame: FrameType) -> Iterator[None]:
        while frame.f_code.co_filename.startswith(self._not_the_users) and frame.f_back:
            frame = frame.f_back
        file = _file_of(frame)
        with self._holding_ctrl_c():
            self._library.sunfleck_ttnn_begin(name.encode(), file, frame.f_lineno, self._question)
            self._tell_callers(frame)
            self._is_inside = True
            try:
                yield
            finally:
                self._is_inside = False
                if error := self._library.sunfleck_ttnn_end():
                    raise RuntimeError(error.decode(errors="replace")) from None

    def _tell_callers(self, frame: FrameType) -> None:
        while (caller := frame.f_back) is not None:
            frame = caller
            if not frame.f_code.co_filename.startswith(self._not_callers):
                self._library.sunfleck_ttnn_add_caller(_file_of(frame), frame.f_lineno)

    @contextmanager
    def _holding_ctrl_c(self) -> Iterator[None]:
        """An exception cannot pass through the card, so the card is asked to stop instead."""
        if (
            threading.current_thread() is not threading.main_thread()
            or signal.getsignal(signal.SIGINT) is not signal.default_int_handler
        ):
            yield
            return
        signal.signal(signal.SIGINT, lambda *_: setattr(self, "_is_interrupted", True))
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            if self._is_interrupted:
                self._is_interrupted = False
                raise KeyboardInterrupt from None


def _only_one_chip(open_mesh: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(open_mesh)
    def opened(mesh_shape: Any = None, *arguments: Any, **keywords: Any) -> Any:
        if mesh_shape is not None and mesh_shape.mesh_size() > 1:
            raise RuntimeError(f"Sunfleck has one chip, and cannot open a {mesh_shape}")
        return open_mesh(mesh_shape, *arguments, **keywords)

    return opened


def _only_chip_zero(open_device: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(open_device)
    def opened(*arguments: Any, **keywords: Any) -> Any:
        if (number := keywords.get("device_id", 0)) != 0:
            raise RuntimeError(f"Sunfleck has one chip, and no device {number}; open device_id=0")
        return open_device(*arguments, **keywords)

    return opened


def _refuse_traces(*_arguments: Any, **_keywords: Any) -> None:
    raise RuntimeError(
        "Sunfleck cannot capture ttnn's traces. Call the operations themselves each time: the card "
        "time that Sunfleck gives has no dispatch in it anyway"
    )


def _no_such_name(ttnn: ModuleType, name: str) -> None:
    """Python itself suggests nothing for a module with so many names."""
    near = [] if name.startswith("_") else difflib.get_close_matches(name, vars(ttnn), 1, 0.8)
    advice = f"; did you mean ttnn.{near[0]}?" if near else ""
    raise AttributeError(f"module 'ttnn' has no attribute {name!r}{advice}")


def _say_card_time(library: ctypes.CDLL) -> None:
    if microseconds := library.sunfleck_ttnn_microseconds():
        print(f"sunfleck: ttnn's kernels took {microseconds:,.1f} us of card time", file=sys.stderr)


def watch(ttnn: ModuleType, library: ctypes.CDLL) -> None:
    watcher = _Watch(ttnn.__path__[0], library)
    for kind in (ttnn.decorators.FastOperation, ttnn.decorators.Operation):
        kind.__call__ = watcher.around(kind.__call__)
    vars(ttnn)["open_mesh_device"] = _only_one_chip(ttnn.open_mesh_device)
    vars(ttnn)["open_device"] = _only_chip_zero(ttnn.open_device)
    vars(ttnn)["begin_trace_capture"] = _refuse_traces
    vars(ttnn).setdefault("__getattr__", functools.partial(_no_such_name, ttnn))
    atexit.register(_say_card_time, library)
