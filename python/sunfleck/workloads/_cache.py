"""A decoder's keys and values, kept on the card. `kernels/append/plan.h` has the method."""

from __future__ import annotations

import komorebi as km
from _sunfleck_native.coerce import whole
from sunfleck.workloads._matrix import (
    KERNELS,
    TILE,
    Matrix,
    accessors,
    buffer,
    core_count,
    known_format,
    plan_constants,
    require_operands,
    run_program,
    tiles,
)


class KVCache:
    """One layer's keys and values, for up to `capacity` positions of `width` numbers each.

    Its `len` is the number of positions so far.
    """

    def __init__(
        self, session: km.Session, capacity: int, width: int, format: str = "bfloat16"
    ) -> None:
        shape = whole(capacity, "KVCache: capacity"), whole(width, "KVCache: width")
        if 0 in shape:
            raise ValueError(f"KVCache: capacity and width must be 1 or more, not {shape}")
        self._keys, self._values = (
            Matrix(session, session.empty(shape, known_format(format), "tile"), shape)
            for _ in range(2)
        )
        self._length = 0

    def __len__(self) -> int:
        return self._length

    def __repr__(self) -> str:
        capacity, width = self._keys.shape
        return f"<KVCache: {len(self)} of {capacity} positions, width {width}, {self._keys.format}>"

    @property
    def keys(self) -> Matrix:
        """Those so far, without a copy. Later appends leave this matrix as it is."""
        return self._filled(self._keys)

    @property
    def values(self) -> Matrix:
        """As `keys`."""
        return self._filled(self._values)

    def append(self, k: Matrix, v: Matrix) -> float:
        """Copy the rows of the next positions in, and return the card's microseconds for that."""
        keys = self._keys
        capacity, width = keys.shape
        require_operands("KVCache.append", k=k, v=v, cache=keys)
        if k.shape != v.shape or k.shape[1:] != (width,):
            raise ValueError(
                f"KVCache.append: k and v must both have the shape (positions, {width}), not "
                f"{k.shape} and {v.shape}"
            )
        if not k.format == v.format == keys.format:
            raise ValueError(
                f"KVCache.append: k is {k.format} and v is {v.format}, but the cache holds "
                f"{keys.format}; give format={keys.format!r} to the calls that make them"
            )
        length = self._length + k.shape[0]
        if length > capacity:
            raise ValueError(
                f"KVCache.append: {self._length} + {k.shape[0]} positions do not fit a capacity of "
                f"{capacity}; make a larger cache, and append this one's keys and values to it"
            )
        names = plan_constants("append")
        program = km.Program(
            "append",
            KERNELS / "append",
            [buffer(names[name], keys.format, 2) for name in ("kNewTiles", "kOutput")],
            compile_args={"reader": accessors(k), "writer": accessors(keys)},
        )
        words = [each.tensor.address for each in (k, v, keys, self._values)]
        words += [self._length, k.shape[0], tiles(width)]
        jobs = 2 * (tiles(length) - self._length // TILE) * tiles(width)
        done = run_program(program, core_count(keys.session, jobs), [words], keys)
        self._length = length
        return done.microseconds

    def _filled(self, storage: Matrix) -> Matrix:
        if self._length == 0:
            raise ValueError("KVCache: it is empty; call append(k, v) first")
        return Matrix(storage.session, storage.tensor, (self._length, storage.shape[1]))
