"""What a Komorebi program and a plain launch share, in the extension's own types."""

from collections.abc import Mapping
from typing import Any

from _sunfleck_native import _blackhole
from _sunfleck_native.arrays import dtype_name
from _sunfleck_native.coerce import whole
from _sunfleck_native.errors import ProgramError

_FIDELITIES = ("LoFi", "HiFi2", "HiFi3", "HiFi4")
_COMPUTE_FLAGS = ("fp32_dest_acc_en", "math_approx_mode", "dst_full_sync_en", "bfp8_pack_precise")
_UNPACK_MODES = ("Default", "UnpackToDestFp32")


class SessionHolder:
    """The base of `komorebi.Session`. By it, `sunfleck` reaches a session's card."""

    _native: _blackhole.Session


def session_of(holder: SessionHolder) -> _blackhole.Session:
    return holder._native


class TensorHolder:
    """The same for `komorebi.Tensor`."""

    _native: _blackhole.Tensor


def tensor_of(holder: TensorHolder) -> _blackhole.Tensor:
    return holder._native


def buffer(index: int, format: str, page_bytes: int, pages: int) -> _blackhole.Buffer:
    return _blackhole.Buffer(
        whole(index, "a buffer's index"),
        dtype_name(format),
        whole(page_bytes, "page_bytes"),
        whole(pages, "pages"),
    )


def compute_options(name: str, compute: Mapping[str, Any]) -> _blackhole.ComputeOptions:
    options = _blackhole.ComputeOptions()
    for key, value in compute.items():
        if key in _COMPUTE_FLAGS:
            setattr(options, key, bool(value))
        elif key == "math_fidelity":
            if value not in _FIDELITIES:
                raise ProgramError(f"{name}: math_fidelity {value!r} is none of {_FIDELITIES}")
            options.set_fidelity(_FIDELITIES.index(value) + 1)
        elif key == "unpack_to_dest_mode":
            modes = value if isinstance(value, Mapping) else dict.fromkeys(range(64), value)
            if any(mode not in _UNPACK_MODES for mode in modes.values()):
                raise ProgramError(f"{name}: unpack_to_dest_mode is one of {_UNPACK_MODES}")
            options.unpack_to_dest = {
                whole(index, "a buffer's index") for index in modes if modes[index] != "Default"
            }
        elif key != "enable_trisc2_rvv":
            known = ", ".join(("math_fidelity", "unpack_to_dest_mode", *_COMPUTE_FLAGS))
            raise ProgramError(f"{name}: compute has no setting {key!r}; it has {known}")
        elif value:
            raise ProgramError(f"{name}: enable_trisc2_rvv is not modelled; leave it off")
    return options


def macros(defines: Mapping[str, Any], word_type: type[Any]) -> dict[str, str]:
    """A bool, or a value of `word_type`, is written as its number."""
    return {
        str(name): str(int(value) if isinstance(value, (bool, word_type)) else value)
        for name, value in defines.items()
    }
