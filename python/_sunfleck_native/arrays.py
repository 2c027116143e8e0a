"""The one way in and out for arrays: NumPy's, ml_dtypes', PyTorch's, and any that offer DLPack.

PyTorch is never imported. Its tensors are known by their methods.
"""

import numbers
from typing import TYPE_CHECKING, Any, cast

import numpy as np

if TYPE_CHECKING:
    from typing import Protocol

    from numpy.typing import ArrayLike, DTypeLike, NDArray

    class _SupportsDLPack(Protocol):
        def __dlpack__(self) -> object: ...

    AnyArray = ArrayLike | _SupportsDLPack
else:
    AnyArray = Any

# From dlpack.h: the CPU's DLDeviceType, and each DLDataTypeCode that is in ml_dtypes, not NumPy.
_CPU = 1
_ML_DTYPES = {
    4: "bfloat16",
    7: "float8_e3m4",
    8: "float8_e4m3",
    9: "float8_e4m3b11fnuz",
    10: "float8_e4m3fn",
    11: "float8_e4m3fnuz",
    12: "float8_e5m2",
    13: "float8_e5m2fnuz",
    14: "float8_e8m0fnu",
}
_NO_VIEW = "values on the card can only be copied to the host; leave out copy=False"
_COMPLEX = (complex, np.complexfloating)


class CardArray:
    """Gives NumPy and DLPack the values of something on the card. They are always a copy."""

    def read(self) -> "NDArray[Any]":
        raise NotImplementedError

    def __array__(
        self, dtype: "DTypeLike | None" = None, copy: bool | None = None
    ) -> "NDArray[Any]":
        if copy is False:
            raise ValueError(_NO_VIEW)
        return np.asarray(self.read(), dtype)

    def __dlpack__(self, **options: Any) -> object:
        if options.get("copy") is False:
            raise BufferError(_NO_VIEW)
        options.pop("copy", None)
        return self.read().__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return _CPU, 0


def is_array(value: object) -> bool:
    """False for lists and numbers, NumPy's too."""
    return hasattr(value, "__dlpack__") and not isinstance(value, np.generic)


def as_array(value: Any, what: str) -> "NDArray[Any]":
    """`value` as a NumPy array to be read, which shares its memory if it can."""
    if is_array(value) and not isinstance(value, np.ndarray | CardArray):
        if getattr(value, "requires_grad", False):
            value = value.detach()
        if _is_negated_lazily(value):
            value = value.resolve_neg()
        try:
            return _view(value, what)
        except TypeError as refusal:
            # Some libraries copy for NumPy what they cannot share: a GPU's array, for one.
            if not hasattr(value, "__array__"):
                raise
            try:
                return np.asarray(value)
            except (TypeError, RuntimeError):
                raise refusal from None
    try:
        return np.asarray(value)
    except (TypeError, RuntimeError) as error:
        if isinstance(value, CardArray):
            raise
        raise TypeError(
            f"{what} is a {type(value).__name__} of which NumPy makes no array ({error}). "
            "If it holds tensors, join them first, as torch.stack does"
        ) from None


def holds_reals(array: "NDArray[Any]") -> bool:
    """By its dtype. NumPy gives most of ml_dtypes' no kind, so the cast is asked for."""
    return array.dtype.kind in "biuf" or np.can_cast(array.dtype, np.float64)


def real_array(value: Any, what: str) -> "NDArray[Any]":
    """As `as_array`, for values that are to be converted to another type of number."""
    array = as_array(value, what)
    if array.dtype.kind == "O":  # As NumPy keeps very large integers, and fractions.
        for item in array.flat:
            if not isinstance(item, numbers.Number | np.bool_) or isinstance(item, _COMPLEX):
                raise ValueError(
                    f"{what} must hold real numbers, not objects of type {type(item).__name__}; "
                    "give a NumPy, PyTorch or DLPack array, or lists of numbers"
                )
    elif not holds_reals(array):
        fix = (
            "give its .real and .imag as two arrays"
            if "complex" in array.dtype.name
            else "convert it to numbers first, as with .astype(numpy.float32)"
        )
        raise ValueError(f"{what} must hold real numbers, not {array.dtype}; {fix}")
    return array


def array_to_fill(value: Any, what: str) -> "NDArray[Any]":
    """A NumPy array over the memory of `value`, and never a copy. It may be read-only."""
    if isinstance(value, CardArray):
        raise TypeError(f"{what} is on the card; give a host's array, and then write that to it")
    if not is_array(value):
        raise TypeError(f"{what} must be a NumPy or DLPack array, not {type(value).__name__}")
    if getattr(value, "requires_grad", False):
        raise ValueError(
            f"{what} requires a gradient, and autograd would not see it change; give its .detach()"
        )
    if _is_negated_lazily(value):
        raise ValueError(f"{what} is a negated view of another tensor; give its .resolve_neg()")
    return np.asarray(value) if isinstance(value, np.ndarray) else _view(value, what)


def raw_bytes(value: Any, what: str) -> "NDArray[np.uint8]":
    """The bytes of a buffer, or of an array's elements in row-major order, to be read."""
    if isinstance(value, CardArray):
        raise TypeError(f"{what} is on the card; give the bytes that session.read has for it")
    if not is_array(value):
        try:
            view = memoryview(value)
        except TypeError:
            raise TypeError(
                f"{what} must be bytes or an array, not {type(value).__name__}"
            ) from None
        return np.frombuffer(view if view.c_contiguous else view.tobytes(), np.uint8)
    array = as_array(value, what)
    if array.dtype.hasobject:
        raise ValueError(f"{what} holds objects, which have no bytes; convert it with .astype")
    return array.ravel().view(np.uint8)


def dtype_name(dtype: Any) -> str:
    """The name of NumPy's, ml_dtypes' or PyTorch's dtype. Anything else gives its text."""
    if isinstance(dtype, type | np.dtype):
        return str(np.dtype(dtype).name)
    if type(dtype).__module__ == "torch":
        return str(dtype).removeprefix("torch.")
    return dtype if isinstance(dtype, str) else str(dtype)


def _is_negated_lazily(value: Any) -> bool:
    """PyTorch may keep a tensor's sign in a flag, for which DLPack has no place."""
    return hasattr(value, "is_neg") and bool(value.is_neg())


def _view(value: Any, what: str) -> "NDArray[Any]":
    from _sunfleck_native import _matmul

    try:
        imported, code = _matmul.import_dlpack(value)
    except (TypeError, RuntimeError, ValueError):
        raise TypeError(f"{what} cannot be read through DLPack: {_obstacle(value)}") from None
    array = cast("NDArray[Any]", imported)
    if code not in _ML_DTYPES:
        return array
    import ml_dtypes

    dtype: np.dtype[Any] = np.dtype(getattr(ml_dtypes, _ML_DTYPES[code]))
    return array.view(dtype)


def _obstacle(value: Any) -> str:
    """Why the import failed, which the extension cannot tell, and what to do."""
    try:
        is_here = value.__dlpack_device__()[0] == _CPU
    except (AttributeError, ValueError):  # PyTorch's "meta" has no number.
        is_here = not hasattr(value, "device")
    if not is_here:
        device = getattr(value, "device", None) or value.__dlpack_device__()
        return f"it is on the device {device}; copy it to the CPU's memory first, as .cpu() does"
    try:
        value.__dlpack__()
    except (BufferError, RuntimeError, TypeError) as error:
        return f"its library refuses ({error}); give a plain, dense copy of it"
    dtype = getattr(value, "dtype", "unknown")
    return f"NumPy has nothing like its type, {dtype}; give a plain copy of it as float32"
