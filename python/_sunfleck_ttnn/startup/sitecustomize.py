"""`sunfleck run` puts this folder on PYTHONPATH, so that every Python it starts finds the card.

That Python may be another one than Sunfleck's own, and most programs never import ttnn. So this
imports next to nothing until one does.
"""

import os
import sys

TYPE_CHECKING = False  # Importing typing takes time.
if TYPE_CHECKING:
    from types import ModuleType, TracebackType

_HERE = os.path.dirname(__file__)
# Such a Python cannot import the rest of this package.
_IS_TOO_OLD = sys.version_info < (3, 10)


def _package() -> "ModuleType":
    """_sunfleck_ttnn, which this Python may not have installed."""
    if "_sunfleck_ttnn" not in sys.modules:
        import importlib.util

        source = os.path.join(os.path.dirname(_HERE), "__init__.py")
        spec = importlib.util.spec_from_file_location("_sunfleck_ttnn", source)
        assert spec is not None and spec.loader is not None
        sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules[spec.name])
    return sys.modules["_sunfleck_ttnn"]


def _advice() -> "ModuleType":
    import importlib

    return importlib.import_module(".advice", _package().__name__)


class _FirstImport:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "ttnn" or _IS_TOO_OLD:
            return None
        sys.meta_path.remove(self)  # type: ignore[arg-type]
        return _package().enable(os.environ["_SUNFLECK_PREFIX"]).find_spec(name, None)


class _LastResort:
    """Explains a failed import, which under pytest never reaches sys.excepthook."""

    def find_spec(self, name: str, path: None = None, target: None = None) -> None:
        if name not in ("ttnn", "komorebi", "sunfleck", "numpy"):
            return
        # importlib.util.find_spec only asks, and must get None.
        is_import = sys._getframe(2).f_code.co_name == "_find_and_load_unlocked"
        later = sys.meta_path[sys.meta_path.index(self) + 1 :]  # type: ignore[arg-type]
        if is_import and not any(finder.find_spec(name, None) for finder in later):
            if _IS_TOO_OLD:
                why = f"{sys.executable} is older than Python 3.10; use 3.12, which ttnn takes too"
                raise ModuleNotFoundError(f"No module named {name!r}: {why}", name=name)
            raise _advice().missing_module(name)


def _hide_internals() -> None:
    show = sys.excepthook

    def hook(
        kind: "type[BaseException]", error: BaseException, traceback: "TracebackType | None"
    ) -> None:
        # Importing the advice may run a script's own platform.py, and makes Python forget that it
        # is ending by Ctrl-C, so it is not done needlessly.
        is_loaded = "_sunfleck_native" in sys.modules or "_sunfleck_ttnn" in sys.modules
        if is_loaded and isinstance(error, Exception) and traceback is error.__traceback__:
            try:  # noqa: SIM105
                traceback = error.__traceback__ = _advice().without_internals(error)
            except Exception:  # As when the script has run out of files. Its own error comes first.
                pass
        show(kind, error, traceback)

    sys.excepthook = hook


def _run_the_hidden_one() -> None:
    own = sys.modules.pop(__name__)
    sys.path[:] = [folder for folder in sys.path if folder != _HERE]
    try:
        __import__(__name__)
    except ModuleNotFoundError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, own)


sys.meta_path.insert(0, _FirstImport())  # type: ignore[arg-type]
_run_the_hidden_one()
sys.meta_path.append(_LastResort())  # type: ignore[arg-type]
if not (_IS_TOO_OLD or sys.flags.dev_mode):
    _hide_internals()
