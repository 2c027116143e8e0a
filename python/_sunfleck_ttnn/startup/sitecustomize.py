"""`sunfleck run` puts this folder on PYTHONPATH, so that every Python it starts finds the card.

That Python may be another one than Sunfleck's own, and most programs never import ttnn. So this
imports next to nothing until one does.
"""

import os
import sys

_HERE = os.path.dirname(__file__)


class _FirstImport:
    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        if name != "ttnn":
            return None
        import importlib.util

        sys.meta_path.remove(self)  # type: ignore[arg-type]
        package = sys.modules.get("_sunfleck_ttnn")
        if package is None:
            source = os.path.join(_HERE, os.pardir, "__init__.py")
            spec = importlib.util.spec_from_file_location("_sunfleck_ttnn", source)
            assert spec is not None and spec.loader is not None
            package = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(package)
        package.enable(os.environ["_SUNFLECK_PREFIX"])
        return importlib.util.find_spec(name)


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
