from typing import Any

import numpy as np
from numpy.typing import NDArray

# The dtypes that `multiply` takes, each with the number of its C++ ArrayElement.
elements: dict[np.dtype[Any], int]

def multiply(
    a: object,
    b: object,
    out: object,
    bias: object,
    scale: object,
    per_token_scale: object,
    group_list: list[int] | None,
    threads: int,
) -> NDArray[Any] | None:
    """None, with nothing done, unless every array is NumPy's, aligned and in `elements`."""

def import_dlpack(tensor: object) -> tuple[NDArray[Any], bool]:
    """A view of the tensor, and whether it holds the bits of bfloat16 as uint16."""
