"""Arrays as other libraries give them."""

import ctypes

import ml_dtypes
import numpy as np
import pytest

# DLDataTypeCode, from dlpack.h.
_CODES = {"bfloat16": 4, "float8_e4m3fn": 10, "float8_e5m2": 12}
_CAPSULE_POINTER = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _DLTensor(ctypes.Structure):
    """Its first fields."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
    )


class Foreign:
    """An array that offers DLPack and nothing else. `fields` replace those of its DLTensor."""

    def __init__(self, array, **fields):
        self.array = array
        self.fields = fields

    def __dlpack__(self, **_):
        array, fields = self.array, self.fields
        if array.dtype.name in _CODES:  # NumPy exports only their bits.
            fields = {"code": _CODES[array.dtype.name], **fields}
            array = array.view(f"u{array.itemsize}")
        capsule = array.__dlpack__()
        tensor = _DLTensor.from_address(_CAPSULE_POINTER(capsule, b"dltensor"))
        for name, value in fields.items():
            setattr(tensor, name, value)
        return capsule

    def __dlpack_device__(self):
        return self.fields.get("device_type", 1), 0


def in_torch(array):
    """A tensor over the same memory. Skips the test where PyTorch is not installed."""
    torch = pytest.importorskip("torch")
    if array.dtype.name not in _CODES:
        return torch.from_numpy(array)
    bits = array.view(np.int16 if array.dtype == ml_dtypes.bfloat16 else np.uint8)
    return torch.from_numpy(bits).view(getattr(torch, array.dtype.name))
