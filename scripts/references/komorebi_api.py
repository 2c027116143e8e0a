"""The tables of docs/komorebi-api.md, from the package `komorebi` and the headers of device/."""

import ast
import importlib
import inspect
import pkgutil
import re
import textwrap
from collections import defaultdict
from collections.abc import Callable
from types import ModuleType

from references.readers.calls import COMPUTE_DEFINES, DEVICE, declarations, preprocessed
from references.readers.support import (
    MODELLED,
    as_code,
    overloads,
    support_of,
    support_rows,
    table,
)

import komorebi

KERNELS = {
    "reader": ["COMPILE_FOR_BRISC"],
    "writer": ["COMPILE_FOR_NCRISC"],
    "compute": COMPUTE_DEFINES,
}
# Both movers declare these, and a static assertion stops the wrong one.
ROLES = {"km::Reader": "reader", "km::Writer": "writer"}
SHARED_BASE = "km::detail::Role"


def _python_support(function: Callable[..., object]) -> str:
    (definition,) = ast.parse(textwrap.dedent(inspect.getsource(function))).body
    assert isinstance(definition, ast.FunctionDef)
    statements = definition.body[ast.get_docstring(definition) is not None :]
    if statements and isinstance(statements[0], ast.Raise):
        return "refused"
    nodes = [node for statement in statements for node in ast.walk(statement)]
    used = {"self", "cls", *(node.id for node in nodes if isinstance(node, ast.Name))}
    refused = [
        keyword.arg
        for node in nodes
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "refuse_unmodelled"
        for keyword in node.keywords
    ]
    ignored = [name for name in inspect.signature(function).parameters if name not in used]
    notes = [f"refuses {as_code(refused)}"] * bool(refused)
    notes += [f"ignores {as_code(ignored)}"] * bool(ignored)
    return "; ".join([MODELLED, *notes])


def _is_ours(value: object) -> bool:
    return getattr(value, "__module__", "").startswith("komorebi")


def _public_modules() -> list[ModuleType]:
    """Those that can be imported, and so are not refused whole."""
    modules = [komorebi]
    for found in pkgutil.walk_packages(komorebi.__path__, "komorebi."):
        if "._" not in found.name and found.name != "komorebi.dsl":
            modules.append(importlib.import_module(found.name))
    return modules


def _members(owner: type) -> dict[str, str]:
    """Its public methods and properties, and its constructor if that has a limit."""
    members = {}
    for name, member in inspect.getmembers(owner):
        function = inspect.unwrap(member.fget if isinstance(member, property) else member)
        # A dataclass's generated methods have no file.
        if (
            inspect.isfunction(function)
            and _is_ours(function)
            and "<" not in inspect.getfile(function)
        ):
            if not name.startswith("_"):
                members[name] = _python_support(function)
            elif name == "__init__" and (support := _python_support(function)) != MODELLED:
                members[f"{owner.__name__}()"] = support
    return members


def _host_table() -> str:
    rows, seen = [], set()
    for module in _public_modules():
        own = [
            name
            for name, value in vars(module).items()
            if not name.startswith("_") and getattr(value, "__module__", "") == module.__name__
        ]
        values = {name: getattr(module, name) for name in getattr(module, "__all__", own)}
        values = {
            name: each for name, each in values.items() if _is_ours(each) and each not in seen
        }
        seen.update(values.values())
        prefix = module.__name__.replace("komorebi", "km")
        classes = {
            name: _members(value)
            for name, value in values.items()
            if inspect.isclass(value) and not issubclass(value, BaseException)
        }
        calls = {
            name: _python_support(each) for name, each in values.items() if inspect.isfunction(each)
        }
        calls |= {name: MODELLED for name, members in classes.items() if not members}
        rows += support_rows(f"`{prefix}`", calls)
        for name, members in classes.items():
            rows += support_rows(f"`{prefix}.{name}`", members)
    return table(("In", "Calls", "Support"), rows)


def _kernels_table() -> str:
    paths = sorted(DEVICE.glob("komorebi/device/*.hpp"))
    headers = [str(path.relative_to(DEVICE)) for path in paths if "#error" not in path.read_text()]
    forms, kernels = defaultdict(list), defaultdict(list)
    for kernel, defines in KERNELS.items():
        # Without islands, the calls about them are constants.
        text = preprocessed(headers, [*defines, "SUNFLECK_KM_ISLAND_STARTS=0"])
        for (scope, name), found in overloads(declarations(text)).items():
            is_public = re.match(r"km\b", scope) and "detail" not in scope
            if (is_public or scope == SHARED_BASE) and ROLES.get(scope, kernel) == kernel:
                forms[scope, name] += found
                kernels[scope, name].append(kernel)
    names = defaultdict(list)
    for (scope, name), found in forms.items():
        owner = {"km": "`km::`", SHARED_BASE: "Every role"}.get(scope, f"`{scope}`")
        where = "all" if kernels[scope, name] == [*KERNELS] else ", ".join(kernels[scope, name])
        header = re.sub(
            r"detail/.*", "km_worker.hpp", found[0].header.removeprefix("komorebi/device/")
        )
        names[header, owner, where, support_of(found)].append(name)
    rows = [
        (f"`{header}`", owner, as_code(calls), where, support)
        for (header, owner, where, support), calls in sorted(names.items())
    ]
    return table(("Header", "Of", "Calls", "Kernels", "Support"), rows)


def _thread_calls() -> str:
    found = overloads(declarations(preprocessed(["kmx.h"], [])))
    support = {name: support_of(forms) for (_, name), forms in found.items()}
    return table(("Header", "Calls", "Support"), support_rows("`kmx.h`", support))


def blocks() -> dict[tuple[str, str], str]:
    tables = {"host": _host_table(), "kernels": _kernels_table(), "threads": _thread_calls()}
    return {("komorebi-api", name): text for name, text in tables.items()}
