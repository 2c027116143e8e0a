"""The folder that ttnn takes for its installation: links to the wheel, and to our stand-ins."""

import hashlib
import os
import re
import shutil
import tempfile
from pathlib import Path

_API = "tt_metal/hw/inc/api/compute"
_METAL = "tt_metal/hw/ckernels/blackhole/metal/llk_api"
_LLK = "tt_metal/tt-llk/tt_llk_blackhole"

#: Headers of the compute API that drive the other units, and so are always Sunfleck's own.
_NOT_THE_VECTOR_UNITS = {
    *("bcast", "blank", "cb_api", "common", "common_globals", "compute_kernel_hw_startup"),
    *("eltwise_binary", "eltwise_unary", "layernorm", "matmul", "pack", "pack_untilize"),
    *("reconfig_data_format", "reduce", "reduce_custom", "reg_api", "softmax", "src_order"),
    *("tile_move_copy", "tilize", "transpose", "transpose_dest", "untilize"),
}


#: Headers that the host shares with kernels.
_PLAIN_TYPES = [
    "tt-metalium/buffer_types.hpp",
    "tt-metalium/experimental/fabric/fabric_edm_types.hpp",
]

#: The low-level headers that those functions include. One header of ours has what they use of them.
_LOW_LEVEL = """
    ckernel_debug ckernel_globals ckernel_include llk_assert llk_io_pack llk_io_unpack
    llk_math_binary_api llk_math_common llk_math_common_api llk_math_debug
    llk_math_eltwise_binary llk_math_eltwise_sfpu_common
    llk_math_eltwise_unary_datacopy llk_math_matmul_api
    llk_math_reduce_api llk_math_unary_datacopy_api llk_unpack_A_api llk_unpack_AB_api
    llk_unpack_AB_matmul_api llk_unpack_common_api llk_unpack_reduce_api llk_unpack_tilize_api
    llk_unpack_untilize_api sanitizer/api api/compute/sentinel/compute_kernel_sentinel
"""


#: The host's compilers refuse some of these lines, so a file that has any is copied without them.
_UNROLL = re.compile(rb"#pragma GCC unroll.*")


def _borrowed(wheel: Path) -> dict[str, Path]:
    """The vector unit's functions, which run as they are, by the names that include them."""
    found = {}
    for folder, pattern, home in [
        ("api/compute", "*.h", _API),
        ("api/compute/eltwise_unary", "*.h", f"{_API}/eltwise_unary"),
        (".", "ckernel_sfpu_*.h", f"{_METAL}/llk_sfpu"),
        (".", "llk_math_*_sfpu_init.h", f"{_METAL}/llk_sfpu"),
        (".", "llk_math_*_sfpu_entry.h", f"{_METAL}/llk_sfpu"),
        (".", "llk_sfpu_types.h", _METAL),
        (".", "llk_math_eltwise_*ary_sfpu.h", f"{_LLK}/llk_lib"),
        (".", "llk_math_welfords_sfpu*.h", f"{_LLK}/llk_lib"),
        (".", "ckernel_sfpu_*.h", "tt_metal/tt-llk/common"),
        ("llk_sfpu", "ckernel_sfpu_*.h", f"{_METAL}/llk_sfpu"),
        ("experimental/llk_sfpu", "ckernel_sfpu_*.h", f"{_METAL}/experimental/llk_sfpu"),
        ("sfpu", "*.h", f"{_LLK}/common/inc/sfpu"),
        ("sfpu/experimental", "*.h", f"{_LLK}/common/inc/sfpu/experimental"),
    ]:
        for header in (wheel / home).glob(pattern):
            if header.stem not in _NOT_THE_VECTOR_UNITS:
                found[f"borrowed/{folder}/{header.name}"] = header
    return found


def _links(wheel: Path, prefix: Path) -> dict[str, Path]:
    common = prefix / "device/api/compute/common_globals.h"
    return {
        "tt_metal": wheel / "tt_metal",
        "runtime/hw": wheel / "runtime/hw",
        "runtime/sfpi/compiler/bin/riscv-tt-elf-g++": prefix / "bin/sunfleck-riscv",
        "standard.h": prefix / "device/sunfleck_device/standard_headers.h",
        "card/libttsim.so": prefix / "lib/libsunfleck.so",
        "card/soc_descriptor.yaml": wheel / "tt_metal/soc_descriptors/blackhole_140_arch.yaml",
        **{name: wheel / "tt_metal/api" / name for name in _PLAIN_TYPES},
        **{f"borrowed/{name}.h": common for name in _LOW_LEVEL.split()},
    }


def _make(root: Path, wheel: Path, prefix: Path) -> None:
    """Other processes may be making the same."""
    root.parent.mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(dir=root.parent))
    kernels = {str(path.relative_to(wheel)): path for path in wheel.glob("ttnn/**/*.*")}
    sources = kernels | _borrowed(wheel)
    for name, target in (sources | _links(wheel, prefix)).items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        if name in sources and _UNROLL.search(text := target.read_bytes()):
            (draft / name).write_bytes(_UNROLL.sub(b"", text))
        else:
            (draft / name).symlink_to(target)
    try:
        draft.rename(root)
    except OSError:
        shutil.rmtree(draft)


def made(wheel: Path, prefix: Path, cache: Path) -> Path:
    """That folder, which is made in `cache` if it is not there yet."""
    wheel, prefix = wheel.resolve(), prefix.resolve()
    digest = hashlib.sha256(
        os.fsencode(f"{wheel}\0{prefix}") + Path(__file__).read_bytes()
    ).hexdigest()
    root = cache.resolve() / f"ttnn-{os.getuid()}-{digest[:16]}"
    if not root.exists():
        _make(root, wheel, prefix)
    if root.stat().st_uid != os.getuid():
        raise ImportError(f"{root} is another user's; set SUNFLECK_CACHE to a folder of your own")
    return root


def variables(root: Path) -> dict[str, str]:
    """The environment that leads ttnn to that folder."""
    if (arch := os.environ.get("ARCH_NAME", "blackhole")) != "blackhole":
        raise ImportError(
            f"Sunfleck's card is a Blackhole, and ARCH_NAME asks for {arch}; unset it"
        )
    return {
        "TT_METAL_RUNTIME_ROOT": str(root),
        "TT_METAL_SIMULATOR": str(root / "card/libttsim.so"),
        "TT_METAL_CACHE": str(root / "built"),
        "TT_METAL_LOGS_PATH": os.environ.get("TT_METAL_LOGS_PATH", str(root / "logs")),
        # In slow dispatch, ttnn logs two lines for each core of each program.
        "TT_LOGGER_LEVEL": os.environ.get("TT_LOGGER_LEVEL", "warn"),
        # Or each of its errors ends in forty lines of its own C++ frames.
        "TT_METAL_DISABLE_BACKTRACE": os.environ.get("TT_METAL_DISABLE_BACKTRACE", "1"),
        "TT_METAL_SLOW_DISPATCH_MODE": "1",
        "TT_METAL_SHM_TRACKING_DISABLED": "1",
        # Each of these would listen on a port.
        "TT_METAL_INSPECTOR_RPC": "0",
        "OMPI_MCA_btl": "self",
    }
