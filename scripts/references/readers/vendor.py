"""The names of tt-metal's kernel calls, which tt_metal_calls.txt lists by header.

To follow a new release, unpack its ttnn wheel and run, in scripts/:

    python -m references.readers.vendor ttnn/tt_metal/hw/inc
"""

import re
import sys
import textwrap
from pathlib import Path

from .calls import closing, compute_calls, mover_calls

LIST = Path(__file__).with_name("tt_metal_calls.txt")
# Stands for a header in the list, over those of our calls that tt-metal has in some other header.
ELSEWHERE = "elsewhere"
_HEADERS = ["api/dataflow/dataflow_api.h", "api/compute/*.h", "api/compute/eltwise_unary/*.h"]


def vendor_calls() -> dict[str, list[str]]:
    entries = (entry.split() for entry in re.split(r"\n(?=\S)", LIST.read_text()))
    return {header: names for header, *names in entries}


def _declared_in(header: Path) -> set[str]:
    """Its public functions start at the margin. What only Quasar has is left out."""
    text = re.sub(r"//[^\n]*|/\*.*?\*/|\[\[.*?\]\] *", "", header.read_text(), flags=re.DOTALL)
    while private := re.search(r"namespace [\w:]*(detail|internal)\w* \{", text):
        text = text[: private.start()] + text[closing(text, private.end() - 1) + 1 :]
    names: set[str] = set()
    only_quasar: list[bool | None] = []  # For each open #if; None if it is about something else.
    for line in text.splitlines():
        if re.match(r"#\s*if", line):
            test = re.fullmatch(r"#\s*if(n?)(?:def| *(!?) *defined)[ (]*ARCH_QUASAR\)?\s*", line)
            only_quasar.append(not (test[1] or test[2]) if test else None)
        elif re.match(r"#\s*el", line) and only_quasar[-1] is not None:
            only_quasar[-1] = not only_quasar[-1] and "else" in line
        elif re.match(r"#\s*endif", line):
            only_quasar.pop()
        elif not any(only_quasar):
            names.update(re.findall(r"^(?:#define |(?:[\w:]+[*&]? )*)([a-z]\w*)\(", line))
    return names - {"static_assert"}


def _write_list(folder: Path) -> None:
    listed = {path: _declared_in(path) for name in _HEADERS for path in sorted(folder.glob(name))}
    entries = {str(path.relative_to(folder)): names for path, names in listed.items() if names}
    ours = {call.name for call in mover_calls() + compute_calls()}.difference(*listed.values())
    everything = "".join(path.read_text() for path in folder.parent.rglob("*.h"))
    entries[ELSEWHERE] = ours.intersection(re.findall(r"\w (\w+)\(", everything))
    lines = (" ".join([header, *sorted(names)]) for header, names in entries.items())
    LIST.write_text(
        "".join(textwrap.fill(line, 100, subsequent_indent="  ") + "\n" for line in lines)
    )


if __name__ == "__main__":
    _write_list(Path(sys.argv[1]))
