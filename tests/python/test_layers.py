"""The layers of docs/architecture.md, held by reading the includes."""

import re

import pytest

from support import ROOT

SOURCE = ROOT / "src"

#: Each folder may use the rows above it. Folders of one row know nothing of each other.
LAYERS = [
    ["base"],
    ["math", "sim"],
    ["report"],
    ["check", "jit"],
    ["blackhole", "ascend", "language"],
    ["host"],
    ["komorebi"],
    ["metal", "acl"],
    ["matmul"],
]
#: The same inside a layer. "" stands for the files directly in it.
PARTS = {
    "blackhole": [["chip"], ["noc"], ["tensix", "x280"], ["compute"], ["observe"], [""]],
    "ascend": [["chip"], ["compute"], ["decode"], ["pipes"], ["timing"], ["observe"], [""]],
    "matmul": [[""], ["host", "atlas", "blackhole"]],
}
BELOW_HOST = {folder for row in LAYERS[: LAYERS.index(["host"])] for folder in row}
#: Installed headers that are plain data or declarations, and so belong to no upper layer.
PLAIN_HEADERS = {"sunfleck/export.hpp", "sunfleck/settings.hpp"}


def includes():
    """Each source of src/, with each header that it includes in quotes."""
    for path in sorted(SOURCE.rglob("*.[ch]pp")):
        for header in re.findall(r'^#\s*include "(.*?)"', path.read_text(), re.MULTILINE):
            yield path.relative_to(SOURCE).as_posix(), header


def may_use(rows, user, used):
    rank = {folder: number for number, row in enumerate(rows) for folder in row}
    return user == used or rank[used] < rank[user]


def is_allowed(source, header):
    (layer, part), (used_layer, used_part) = (
        [*path.split("/")[:-1], "", ""][:2] for path in (source, header)
    )
    if not (SOURCE / header).is_file():
        is_public = header.startswith(("sunfleck/", "catlass/")) and header not in PLAIN_HEADERS
        is_komorebis = re.match(r"komorebi/|sunfleck_device/km_", header)
        if is_komorebis:
            return layer not in {*BELOW_HOST, "host"}
        return not is_public or layer not in BELOW_HOST
    if layer == used_layer:
        return layer not in PARTS or may_use(PARTS[layer], part, used_part)
    return may_use(LAYERS, layer, used_layer)


def test_every_folder_has_a_place():
    assert {path.name for path in SOURCE.iterdir()} == {name for row in LAYERS for name in row}
    for layer, rows in PARTS.items():
        folders = {path.name for path in (SOURCE / layer).iterdir() if path.is_dir()}
        assert folders | {""} == {name for row in rows for name in row}


def test_no_source_includes_a_layer_above_or_beside_it():
    assert [pair for pair in includes() if not is_allowed(*pair)] == []


@pytest.mark.parametrize(
    ("source", "header"),
    [
        ("sim/core.cpp", "report/finding.hpp"),
        ("math/tile.cpp", "sim/clock.hpp"),
        ("ascend/card.cpp", "blackhole/card.hpp"),
        ("blackhole/tensix/tensix.cpp", "blackhole/observe/checker.hpp"),
        ("blackhole/noc/network.cpp", "blackhole/card.hpp"),
        ("blackhole/tensix/tensix.cpp", "sunfleck_device/km_control.h"),
        ("blackhole/card.cpp", "sunfleck/session.hpp"),
        ("host/device.cpp", "komorebi/live_run.hpp"),
    ],
)
def test_a_wrong_include_would_be_found(source, header):
    assert not is_allowed(source, header)


def test_messages_and_graphs_reach_a_run_only_as_agents():
    """The dispatcher knows none of them. A run makes them, and X280 ranks join them."""
    users = {
        source
        for source, header in includes()
        if re.match(r"komorebi/(messages|graphs)/", header)
        and not source.startswith(header.rpartition("/")[0])
    }
    assert users == {
        f"komorebi/{name}"
        for name in (
            "installation.cpp",
            "installation_overlays.cpp",
            "live_run.hpp",
            "program.cpp",
            "threads/running_thread.hpp",
        )
    }


def test_installed_headers_need_nothing_of_src():
    for folder in ("include", "device"):
        for path in (ROOT / folder).rglob("*.h*"):
            headers = re.findall(r'^#\s*include ["<](.*?)[">]', path.read_text(), re.MULTILINE)
            private = [name for name in headers if (SOURCE / name).is_file()]
            assert private == [], path
            assert not any(name.startswith(("fmt/", "nlohmann/")) for name in headers), path
