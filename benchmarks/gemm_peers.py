"""The libraries that the host matmul is measured against. Only the benchmark needs them."""

from __future__ import annotations

import ctypes
import functools
import sys
from collections.abc import Callable
from typing import Any

from harness import install_peer
from numpy.typing import NDArray

# Intel's last build of oneDNN for CPUs alone; the later ones need a SYCL runtime.
ONEDNN = "onednn-cpu-gomp==2023.2.0"


def openblas_name() -> str:
    """The version of NumPy's OpenBLAS, and the kernel that it chose."""
    sys.path.append(str(install_peer("threadpoolctl")))
    import threadpoolctl

    for library in threadpoolctl.threadpool_info():
        if library["internal_api"] == "openblas":
            return f"OpenBLAS {library['version']} ({library['architecture']} kernels)"
    raise SystemExit("This NumPy does not use OpenBLAS: install NumPy's own wheel.")


class OneDnn:
    """oneDNN's two float32 products, through its C interface, with all set-up done beforehand."""

    _CPU, _IN_ORDER, _FLOAT32 = 1, 1, 3
    _SOURCE, _WEIGHTS, _DESTINATION = 1, 33, 17

    class _Argument(ctypes.Structure):
        _fields_ = (("role", ctypes.c_int), ("memory", ctypes.c_void_p))

    def __init__(self) -> None:
        self._library = ctypes.CDLL(str(install_peer(ONEDNN, data=True) / "lib/libdnnl.so.3"))
        self._engine = self._create("engine_create", self._CPU, ctypes.c_size_t(0))
        self._stream = self._create("stream_create", self._engine, self._IN_ORDER)

    @property
    def name(self) -> str:
        self._library.dnnl_version.restype = ctypes.POINTER(ctypes.c_int)
        return "oneDNN " + ".".join(map(str, self._library.dnnl_version()[:3]))

    def sgemm(self, a: NDArray[Any], b: NDArray[Any], c: NDArray[Any]) -> Callable[[], object]:
        def describe(array: NDArray[Any]) -> tuple[object, object]:
            return ctypes.c_void_p(array.ctypes.data), ctypes.c_int64(max(array.strides) // 4)

        orders = (ctypes.c_char(b"N" if x.flags.c_contiguous else b"T") for x in (a, b))
        return functools.partial(
            self._library.dnnl_sgemm,
            *orders,
            *map(ctypes.c_int64, (*c.shape, a.shape[1])),
            ctypes.c_float(1),
            *describe(a),
            *describe(b),
            ctypes.c_float(0),
            *describe(c),
        )

    def matmul(self, a: NDArray[Any], b: NDArray[Any], c: NDArray[Any]) -> Callable[[], object]:
        layouts = []
        arguments = (self._Argument * 3)()
        for i, (role, array) in enumerate(
            ((self._SOURCE, a), (self._WEIGHTS, b), (self._DESTINATION, c))
        ):
            shape = (ctypes.c_int64 * 12)(*array.shape)
            strides = (ctypes.c_int64 * 12)(*(stride // 4 for stride in array.strides))
            layouts.append(
                self._create("memory_desc_create_with_strides", 2, shape, self._FLOAT32, strides)
            )
            data = ctypes.c_void_p(array.ctypes.data)
            arguments[i] = (role, self._create("memory_create", layouts[i], self._engine, data))
        description = self._create(
            "matmul_primitive_desc_create", self._engine, *layouts[:2], None, layouts[2], None
        )
        primitive = self._create("primitive_create", description)
        return functools.partial(
            self._library.dnnl_primitive_execute, primitive, self._stream, 3, arguments
        )

    def _create(self, function: str, *arguments: object) -> ctypes.c_void_p:
        handle = ctypes.c_void_p()
        status = getattr(self._library, f"dnnl_{function}")(ctypes.byref(handle), *arguments)
        if status != 0:
            raise RuntimeError(f"dnnl_{function} failed with status {status}")
        return handle
