"""`matmul` and `time_matmul`: one interface to the host's processor and the software machines."""

from __future__ import annotations

import dataclasses
import importlib
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex

import numpy as np

from _sunfleck_native import _matmul
from sunfleck import _matmul_arguments as arguments

if TYPE_CHECKING:
    from sunfleck._report import MatmulReport

# Each is imported at its first use.
_MODELLED = {"atlas_a2": "sunfleck._matmul_atlas", "blackhole": "sunfleck._matmul_blackhole"}


def matmul(
    a: object,
    b: object,
    *,
    arch: str = "host",
    bias: object = None,
    out: object = None,
    scale: object = None,
    per_token_scale: object = None,
    group_list: Iterable[SupportsIndex] | None = None,
    threads: int | None = None,
    **options: Any,
) -> Any:
    """Return ``(a @ b) * scale * per_token_scale[..., None] + bias``.

    `a` and `b` are NumPy, PyTorch or DLPack arrays, both float32, bfloat16, float16 or int8. The
    result is float32, or int32 for int8 without scales. It is written to `out` if that is given.

    `arch` is "host" for this computer's processor, or the software machine "atlas_a2" or
    "blackhole", which takes the further `options`: its own keywords, and settings such as `rules`.

    `bias` and `scale` have a value for each column, `per_token_scale` one for each row.
    `group_list` cuts the rows of `a` into groups that end at those rows, and multiplies group i by
    ``b[i]``. Leading dimensions are batches. The result does not depend on `threads`.
    """
    if arch != "host":
        arithmetic = options.get("arithmetic")
        if arch == "atlas_a2" and arithmetic is not None and not arithmetic:
            raise ValueError("matmul: arithmetic=False gives no result; it is for time_matmul")
        options.update(
            scale=scale, per_token_scale=per_token_scale, group_list=group_list, threads=threads
        )
        report = time_matmul(a, b, arch=arch, bias=bias, out=out, **options)
        return report.output if out is None else out
    if options:
        raise TypeError(
            f"matmul: arch='host' takes no {next(iter(options))}=; check its spelling, or choose "
            "arch='atlas_a2' or 'blackhole' for the options of that machine"
        )
    ends = None if group_list is None else arguments.row_ends(group_list)
    count = 0 if threads is None else arguments.thread_count(threads)
    result = _matmul.try_on_host(a, b, bias, scale, per_token_scale, ends, out, count)
    if result is not None:
        return result

    arrays = arguments.arrays(a, b, bias, scale, per_token_scale)
    target = None if out is None else arguments.output(out)
    result = _matmul.try_on_host(*arrays, ends, target, count)
    return result if out is None else out


def time_matmul(
    a: object,
    b: object,
    *,
    arch: str = "atlas_a2",
    bias: object = None,
    out: object = None,
    scale: object = None,
    per_token_scale: object = None,
    group_list: Iterable[SupportsIndex] | None = None,
    threads: int | None = None,
    **options: Any,
) -> MatmulReport:
    """Run `matmul` on a software machine and return its report, with the modelled time."""
    if arch == "host":
        raise ValueError(
            "time_matmul: the host has no modelled time; choose arch='atlas_a2' or 'blackhole', "
            "or put a clock around sunfleck.matmul"
        )
    if not isinstance(arch, str) or arch not in _MODELLED:
        raise ValueError(f"matmul: arch must be 'host', 'atlas_a2' or 'blackhole', not {arch!r}")
    ends = None if group_list is None else arguments.row_ends(group_list)
    options["threads"] = None if threads is None else arguments.thread_count(threads)
    # The Blackhole's result is copied off the card anyway, so there `out` may lie at any address.
    is_unaligned = isinstance(out, np.ndarray) and not out.flags.aligned
    staged = out if arch == "blackhole" and is_unaligned else None
    report: MatmulReport = importlib.import_module(_MODELLED[arch]).time_matmul(
        _matmul.Inputs(*arguments.arrays(a, b, bias, scale, per_token_scale), ends),
        None if out is None else arguments.output(out if staged is None else np.empty_like(staged)),
        {name: value for name, value in options.items() if value is not None},
    )
    if isinstance(staged, np.ndarray):
        staged[...] = report.output
        return dataclasses.replace(report, output=staged)
    return report
