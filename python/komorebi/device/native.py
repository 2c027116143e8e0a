"""Where the code below Python is."""

from pathlib import Path

from _sunfleck_native import _blackhole

__all__ = ["image_path"]


def image_path() -> Path:
    """The dispatcher is host code here, so this is the extension through which it is reached."""
    return Path(_blackhole.__file__)
