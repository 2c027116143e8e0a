"""gdb runs this file. It imports the folder without `sunfleck`, which is for another Python."""

import importlib
import importlib.util
import sys
from pathlib import Path

_spec = importlib.util.spec_from_file_location(
    "_sunfleck_gdb", Path(__file__).with_name("__init__.py")
)
assert _spec is not None
sys.modules[_spec.name] = importlib.util.module_from_spec(_spec)
importlib.import_module("_sunfleck_gdb.setup").install()
