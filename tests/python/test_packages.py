"""`_sunfleck_native` is under `komorebi`, which is under `sunfleck`. Nothing reaches upwards."""

import ast
import pickle
import re
import shutil

import pytest

import komorebi as km
from support import ROOT, python

PACKAGES = ROOT / "python"


def imported_names(source):
    """Dotted names, from import statements and from texts such as `import_module` takes."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Call) and "import" in ast.unparse(node.func):
            yield from re.findall(r"'([\w.]+)", " ".join(map(ast.unparse, node.args)))
        elif isinstance(node, ast.Attribute) and ast.unparse(node).startswith(("km.", "komorebi.")):
            yield "komorebi." + ast.unparse(node).partition(".")[2]


def is_forbidden(package, name):
    top, *rest = name.split(".")
    if package == "sunfleck":
        return top == "komorebi" and any(part.startswith("_") for part in rest)
    return top == "sunfleck" or (top == "komorebi" and package == "_sunfleck_native")


@pytest.mark.parametrize("package", ["_sunfleck_native", "komorebi", "sunfleck"])
def test_a_package_imports_nothing_above_it_and_nothing_private_below(package):
    sources = list((PACKAGES / package).rglob("*.py*"))
    assert sources
    assert not [
        f"{path.name}: {name}"
        for path in sources
        if path.suffix != ".pyc"
        for name in imported_names(path.read_text())
        if is_forbidden(package, name)
    ]


@pytest.mark.parametrize(
    ("package", "line"),
    [
        ("komorebi", "def late():\n    from sunfleck import matmul"),
        ("komorebi", "importlib.import_module(f'sunfleck.{name}')"),
        ("_sunfleck_native", "import komorebi.layout"),
        ("sunfleck", "from komorebi.program import _macros"),
        ("sunfleck", "km._session.Session()"),
    ],
)
def test_each_way_to_break_that_is_seen(package, line):
    assert any(is_forbidden(package, name) for name in imported_names(line))


def test_the_extensions_import_neither_package():
    sources = list((PACKAGES / "bindings").rglob("*.cpp"))
    assert sources
    for path in sources:
        assert not re.search(r'import_\(\s*"(komorebi|sunfleck)', path.read_text()), path


def test_komorebi_runs_without_the_package_sunfleck(tmp_path):
    script = tmp_path / "alone.py"
    script.write_text(
        "import sys\nsys.modules['sunfleck'] = None\n"
        "import komorebi as km\nprint(km.engines.Graph.__name__, km.Session().grid)"
    )
    assert python(script).stdout == "Graph (12, 10)\n"


def test_errors_are_pickled_under_their_public_names():
    kinds = [getattr(km, name) for name in km.__all__]
    errors = [kind for kind in kinds if isinstance(kind, type) and issubclass(kind, Exception)]
    assert km.EngineError in errors
    for kind in [*errors, km.abi.HeaderError]:
        pickled = pickle.dumps(kind("words"))
        assert type(pickle.loads(pickled)) is kind
        assert b"_sunfleck_native" not in pickled and b"komorebi._" not in pickled


def test_the_stubs_are_those_of_the_built_extensions(tmp_path):
    script = ROOT / "scripts/stubs.py"
    python(script, "--check")
    copy = shutil.copytree(PACKAGES / "_sunfleck_native", tmp_path / "copy")
    stub = copy / "_blackhole.pyi"
    stub.write_text(
        stub.read_text().replace("def is_live(self) -> bool", "def is_live(self) -> int")
    )
    done = python(script, "--check", "--folder", copy, check=False)
    assert (done.returncode, done.stderr) == (1, "_blackhole.pyi is stale; run scripts/stubs.py\n")
