"""Prints the include folders of {fmt} and nlohmann/json, as a CMake list."""

import sys
from importlib import metadata

FOLDERS = {"cmeel-fmt": "cmeel.prefix/include", "nlohmann-json": "nlohmann_json/include"}


def header_folders() -> list[str]:
    return [str(metadata.distribution(name).locate_file(path)) for name, path in FOLDERS.items()]


if __name__ == "__main__":
    try:
        print(";".join(header_folders()))
    except metadata.PackageNotFoundError:
        sys.exit(f"The build needs headers: {sys.executable} -m pip install {' '.join(FOLDERS)}")
