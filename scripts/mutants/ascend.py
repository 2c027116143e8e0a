"""Mutants of the AscendC examples: each has one mistake of a kind that people make.

A call is removed; a count or a size is off by one; a buffer or a queue is taken for another; a flag
or a barrier is of the wrong kind; a flag is moved past its neighbour. Each example is built once,
with all its mutants behind tests of the variable MUTANT.

A mutant with no finding is "harmless" if its result is right. It is "arithmetic" if its result is
wrong, and both of these hold:

- It changes only which values meet: a count or an operand of a call that computes, or a copy's
  source, or it shortens a copy. It touches no flag, queue or buffer size.
- Its result stays the same whatever the card's memories held before the launch, and whatever each
  buffer of a queue held before its AllocTensor.

It is then a well-defined program for another formula. Any other is "SILENT".
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "ascendc"
SUNFLECK = [sys.executable, "-m", "sunfleck"]
SECONDS = 60

# For each call, the places of its counts and sizes among its arguments.
COMPUTING = {"Add": [3], "Muls": [3], "MulAddDst": [3], "LeakyRelu": [3], "ReduceSum": [3]}
COMPUTING |= {"Mmad": [], "MmadParams": [0, 1, 2]}
MOVING = {"DataCopy": [2], "DataCopyPad": [], "DataCopyExtParams": [0, 1], "Duplicate": [2]}
MOVING |= {"Nd2NzParams": [1, 2], "LoadData": [], "LoadData2DParams": [1], "Fixpipe": []}
MOVING |= {"FixpipeParamsV220": [0, 1]}
COUNTS = COMPUTING | MOVING | {"InitBuffer": [1, 2], "LocalTensor": [2]}
# Sizes are rounded to this, so one byte less would change nothing.
UNIT_BYTES = 32

# A call, or a variable that is constructed.
CALL = re.compile(rf"\b(?P<name>{'|'.join(COUNTS)})(?:<\w+>)?(?: \w+)?\(")
# A whole statement that declares nothing.
STATEMENT = re.compile(
    r"^ +(?P<code>(?:\w+ = )?[\w.]+(?:<[^<>]*>)?\([^;{]*(?:\{\})?\);)", re.MULTILINE
)
SYNC = re.compile(r"Flag\b|\.EnQue|\.FreeTensor|SyncAll|PipeBarrier")
TENSOR = re.compile(r"LocalTensor<(?P<type>\w+)> (?P<name>\w+)")
QUEUES = re.compile(r"TQue<.*> (?P<names>[\w, ]+);")
FUNCTION = re.compile(r"^(?P<head>__\w+[^{]*\{)$.*?^\}", re.MULTILINE | re.DOTALL)
WRONG_KINDS = [
    (r"HardEvent::(\w+)_(\w+)", r"HardEvent::\2_\1"),
    (r"EVENT_ID0", "EVENT_ID1"),
    (r"WaitFlag<HardEvent::\w+_(\w+)>\(.*\)", r"PipeBarrier<PIPE_\1>()"),
    (r"SyncAll\(\)", "PipeBarrier<PIPE_ALL>()"),
    (r"CrossCoreWaitFlag\(.*\)", "PipeBarrier<PIPE_ALL>()"),
    (r"CrossCoreSetFlag<2,", "CrossCoreSetFlag<0,"),
    (r"PIPE_FIX", "PIPE_M"),
]

SWITCH = """
#include <cstdlib>
#define IS(n) (std::atoi(std::getenv("MUTANT")) == n)
#define LITTER std::atoi(std::getenv("LITTER"))
"""
# What earlier work might have left behind. To the checker it is written, so it is only used once
# that has found nothing.
LITTERING = """
template <class T>
__aicore__ LocalTensor<T> Littered(const LocalTensor<T>& tensor) {
    const auto where = static_cast<TPosition>(tensor.GetPosition());
    const auto halves = tensor.template ReinterpretCast<half>();
    if (LITTER == 0 || where == TPosition::CO1) return tensor;
    PipeBarrier<PIPE_ALL>();
    if (where == TPosition::A1 || where == TPosition::B1) {
        InitConstValue(halves, {1, uint16_t(tensor.GetLength() / 32), 0, half(LITTER)});
    } else if (where == TPosition::A2 || where == TPosition::B2) {
        InitConstValue(halves, {1, uint16_t(tensor.GetLength() / 512), 0, half(LITTER)});
    } else {
        Duplicate(halves, half(LITTER), halves.GetSize());
    }
    PipeBarrier<PIPE_ALL>();
    return tensor;
}
__aicore__ inline void LitterVectorCore() { Littered<half>({TPosition::VECCALC, 0, 96 << 10}); }
__aicore__ inline void LitterCubeCore() {
    if (LITTER == 0) return;
    Littered<half>({TPosition::A1, 0, 256 << 10});
    Mmad(LocalTensor<float>(TPosition::CO1, 0, 32 << 10),
         Littered<half>({TPosition::A2, 0, 32 << 10}), Littered<half>({TPosition::B2, 0, 32 << 10}),
         MmadParams(128, 256, 16, 0, false, true));
    PipeBarrier<PIPE_ALL>();
}
"""
NAMESPACE = "using namespace AscendC;"
HOST_EDITS = {
    "ACL_MEM_MALLOC_HUGE_FIRST));": " if (LITTER) aclrtMemset(data_, Bytes(), LITTER, Bytes());",
    "result == expected;": ' for (float value : result) std::printf("%a ", value);',
}


@dataclass(frozen=True)
class Edit:
    """Another text for a whole statement, or for one argument of a declaration."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class Mutant:
    change: str
    edits: tuple[Edit, ...]
    is_about_values: bool = False


def arguments(text: str, start: int) -> list[tuple[int, int]]:
    """Where each argument lies, of the call whose first one begins at `start`."""
    spans, depth = [], 0
    for at in range(start, len(text)):
        if depth == 0 and text[at] in ",)":
            spans.append((at - len(text[start:at].lstrip()), at))
            if text[at] == ")":
                break
            start = at + 1
        depth += (text[at] in "([{") - (text[at] in ")]}")
    return spans


class Function:
    """One function of a kernel, and the mistakes that can be made in it."""

    def __init__(self, found: re.Match[str]) -> None:
        self.text, self.span = found.string, found.span()
        self.statements = [
            match.span("code") for match in STATEMENT.finditer(self.text, *self.span)
        ]

    def mutants(self) -> Iterator[Mutant]:
        yield from self.with_other_synchronisation()
        yield from self.with_other_counts()
        yield from self.with_other_buffers()
        yield from self.with_other_queues()

    def replacing(self, start: int, end: int, text: str, is_about_values: bool = False) -> Mutant:
        first, last = next(
            (span for span in self.statements if span[0] <= start < span[1]), (start, end)
        )
        edit = Edit(first, last, self.text[first:start] + text + self.text[end:last])
        return Mutant(
            " ".join(f"{self.text[first:last]} -> {edit.text}".split()), (edit,), is_about_values
        )

    def with_other_synchronisation(self) -> Iterator[Mutant]:
        for index, (start, end) in enumerate(self.statements):
            code = self.text[start:end]
            if not SYNC.search(code):
                continue
            removal = Edit(start, end, "")
            yield Mutant(f"without {code}", (removal,))
            for pattern, replacement in WRONG_KINDS:
                if re.search(pattern, code):
                    yield self.replacing(start, end, re.sub(pattern, replacement, code))
            # A wait is moved down past the next call that does work, and any other call up.
            waits = "Wait" in code
            others = self.statements[index + 1 :] if waits else self.statements[:index][::-1]
            for first, last in others:
                work = self.text[first:last]
                if re.search(r"[{}]$", self.text[min(start, first) : max(start, first)], re.M):
                    break
                if CALL.match(work):
                    moved = Edit(first, last, work + code if waits else code + work)
                    where = "after" if waits else "before"
                    yield Mutant(f"{code} {where} {work.partition('(')[0]}", (removal, moved))
                    break

    def with_other_counts(self) -> Iterator[Mutant]:
        for call in CALL.finditer(self.text, *self.span):
            name, spans = call["name"], arguments(self.text, call.end())
            for place in COUNTS[name]:
                start, end = spans[place]
                count = self.text[start:end]
                if "Params(" in count:
                    continue
                step: int | str = 1
                if "sizeof" in count:
                    element = re.findall(r"sizeof\(\w+\)", count)[0]
                    step = UNIT_BYTES if name == "InitBuffer" else element
                for sign in "-+":
                    is_about_values = name in COMPUTING or (name in MOVING and sign == "-")
                    yield self.replacing(start, end, f"{count} {sign} {step}", is_about_values)

    def with_other_buffers(self) -> Iterator[Mutant]:
        """Each tensor that a call is given becomes the latest other one of its type."""
        for call in CALL.finditer(self.text, *self.span):
            declared = TENSOR.finditer(self.text, self.span[0], call.start())
            types = {tensor["name"]: tensor["type"] for tensor in declared}
            for place, (start, end) in enumerate(arguments(self.text, call.end())):
                name = self.text[start:end].partition("[")[0]
                others = [
                    other for other in types if other != name and types[other] == types.get(name)
                ]
                if others:
                    is_about_values = call["name"] in COMPUTING or place > 0
                    yield self.replacing(start, start + len(name), others[-1], is_about_values)

    def with_other_queues(self) -> Iterator[Mutant]:
        """Each queue becomes the one that is declared before it."""
        declared = QUEUES.finditer(self.text, *self.span)
        queues = [name for found in declared for name in found["names"].split(", ")]
        for start, end in self.statements:
            for index, queue in enumerate(queues):
                if (at := self.text.find(f"{queue}.", start, end)) >= 0:
                    yield self.replacing(at, at + len(queue), queues[index - 1])


def with_switches(text: str, mutants: list[Mutant]) -> str:
    """The source with all mutants in it, numbered from 1. Every call keeps its line."""
    choices: dict[tuple[int, int], str] = {}
    for number, mutant in enumerate(mutants, 1):
        for edit in mutant.edits:
            span, code = (edit.start, edit.end), " ".join(edit.text.split())
            is_statement = text[edit.end - 1] == ";"
            choice = (
                f"if IS({number}) {{ {code} }} else "
                if is_statement
                else f"IS({number}) ? {code} : "
            )
            choices[span] = choices.get(span, "") + choice
    insertions = {start: choice for (start, _), choice in choices.items()}
    for function in FUNCTION.finditer(text):
        if "__global__" in function["head"]:
            cube = " LitterCubeCore();" if "Mmad" in text else ""
            insertions[function.end("head")] = " LitterVectorCore();" + cube
    insertions[text.index(NAMESPACE) + len(NAMESPACE)] = " ".join(LITTERING.split())
    for at in sorted(insertions, reverse=True):
        text = text[:at] + insertions[at] + text[at:]
    return re.sub(r"\w+\.AllocTensor<\w+>\(\)", r"Littered(\g<0>)", text)


def run(command: list[str | Path], number: int, litter: int = 0) -> bytes:
    environment = os.environ | {"MUTANT": str(number), "LITTER": str(litter)}
    return subprocess.run(command, env=environment, capture_output=True, timeout=SECONDS).stdout


def verdict_on(program: Path, number: int, is_about_values: bool) -> str:
    report = json.loads(run([*SUNFLECK, "check", "--json", program], number))
    if report["findings"]:
        return str(report["findings"][0]["rule"])
    if report["status"] != 0 and not is_about_values:
        return "SILENT"
    results = {run([program], number, litter) for litter in (0, 3, 5)}
    if len(results) != 1 or b"results are" not in results.pop():
        return "SILENT"
    return "harmless" if report["status"] == 0 else "arithmetic"


def verdicts(folder: Path) -> Iterator[tuple[str, str, str]]:
    """The place, the change and the verdict of each mutant. They are built in `folder`."""
    copy = Path(shutil.copytree(EXAMPLES, folder / "ascendc"))
    switch, host = copy / "switch.h", copy / "device_array.h"
    switch.write_text(SWITCH)
    for anchor, addition in HOST_EDITS.items():
        if anchor not in host.read_text():
            raise ValueError(f"{host.name} no longer has `{anchor}`")
        host.write_text(host.read_text().replace(anchor, anchor + addition))
    for source in sorted(copy.glob("*.asc")):
        text, program = source.read_text(), source.with_suffix("")
        mutants = [each for found in FUNCTION.finditer(text) for each in Function(found).mutants()]
        source.write_text(with_switches(text, mutants))
        flags = ["-O1", "-w", "-include", str(switch)]
        subprocess.run([*SUNFLECK, "c++", *flags, source, "-o", program], check=True)
        if (verdict := verdict_on(program, 0, False)) != "harmless":
            raise RuntimeError(f"{source.name} gives {verdict} with no mutation")
        for number, mutant in enumerate(mutants, 1):
            line = text.count("\n", 0, mutant.edits[0].start) + 1
            verdict = verdict_on(program, number, mutant.is_about_values)
            yield f"ascendc/{source.name}:{line}", mutant.change, verdict
