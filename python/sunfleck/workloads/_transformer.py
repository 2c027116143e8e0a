"""One transformer block on the card, step by step beside the same block in NumPy's float32."""

from __future__ import annotations

from dataclasses import dataclass, fields

import numpy as np
from numpy.typing import NDArray

import komorebi as km
from _sunfleck_native.arrays import AnyArray, real_array
from sunfleck.workloads import _layers
from sunfleck.workloads._attention import attention, head_width
from sunfleck.workloads._matmul import matmul
from sunfleck.workloads._matrix import Matrix, upload

Floats = NDArray[np.float32]
_EPSILON = 1e-5


@dataclass(frozen=True)
class BlockWeights:
    """The weights of a pre-norm block of width D, with a hidden layer of width H."""

    heads: int
    attention_norm: AnyArray
    """(D,)"""
    query: AnyArray
    """(D, D), as are `key`, `value` and `output`."""
    key: AnyArray
    value: AnyArray
    output: AnyArray
    feed_forward_norm: AnyArray
    """(D,)"""
    gate: AnyArray
    """(D, H), as is `up`."""
    up: AnyArray
    down: AnyArray
    """(H, D)"""

    @classmethod
    def random(cls, width: int, heads: int, hidden: int, seed: int = 0) -> BlockWeights:
        """Weights that keep values near 1."""
        generator = np.random.default_rng(seed)

        def norm() -> AnyArray:
            return generator.uniform(0.5, 1.5, width)

        def projection(rows: int = width, columns: int = width) -> AnyArray:
            return generator.normal(0, rows**-0.5, (rows, columns))

        attention = [norm(), *(projection() for _ in range(4))]
        feed_forward = [norm(), projection(width, hidden), projection(width, hidden)]
        return cls(heads, *attention, *feed_forward, projection(hidden, width))  # type: ignore[call-arg]


@dataclass(frozen=True)
class BlockStep:
    name: str
    microseconds: float
    """Card time."""
    error: float
    """The relative RMS difference from float32, that of the earlier steps included."""


@dataclass(frozen=True)
class BlockReport:
    """The block's result, and its steps. It prints as a table."""

    output: Floats
    steps: tuple[BlockStep, ...]

    @property
    def microseconds(self) -> float:
        return sum(step.microseconds for step in self.steps)

    def __str__(self) -> str:
        rows = [*self.steps, BlockStep("whole block", self.microseconds, self.steps[-1].error)]
        return "\n".join(
            [f"{'step':<20}{'card time':>13}{'error':>10}"]
            + [f"{row.name:<20}{row.microseconds:>10.1f} us{row.error:>10.1e}" for row in rows]
        )


@dataclass(frozen=True)
class _Twin:
    """A value on the card, and what it would be in float32."""

    card: Matrix
    exact: Floats


def _rms_norm(x: Floats, weight: Floats) -> Floats:
    return np.asarray(x / np.sqrt((x * x).mean(1, keepdims=True) + _EPSILON) * weight, np.float32)


def _attention(q: Floats, k: Floats, v: Floats, heads: int) -> Floats:
    future = ~np.tri(len(q), dtype=bool)
    results = []
    for queries, keys, values in zip(*(np.hsplit(x, heads) for x in (q, k, v)), strict=True):
        scores = queries @ keys.T * queries.shape[1] ** -0.5
        scores[future] = -np.inf
        weights = np.exp(scores - scores.max(1, keepdims=True))
        results.append(weights @ values / weights.sum(1, keepdims=True))
    return np.hstack(results)


def transformer_block(
    session: km.Session,
    x: AnyArray,
    weights: BlockWeights,
    *,
    format: str = "bfloat16",
    fidelity: str = "HiFi4",
) -> BlockReport:
    """Run causal attention and a SwiGLU layer on `x`, each after RMSNorm and added to its input.

    Weights and activations are stored in `format`. `fidelity` is that of every matrix product.
    """
    steps = []

    def twin(name: str, values: AnyArray) -> _Twin:
        exact = np.asarray(real_array(values, f"transformer_block: {name}"), np.float32)
        return _Twin(upload(session, exact, format), exact)

    def record(name: str, card: Matrix, exact: Floats) -> _Twin:
        error = np.linalg.norm(card.read() - exact) / max(float(np.linalg.norm(exact)), 1e-30)
        steps.append(BlockStep(name, card.microseconds, float(error)))
        return _Twin(card, exact)

    def norm(name: str, rows: _Twin) -> _Twin:
        weight = stored[name]
        card = _layers.rms_norm(rows.card, weight.card, epsilon=_EPSILON)
        return record(name.replace("_", " "), card, _rms_norm(rows.exact, weight.exact))

    def project(name: str, rows: _Twin, residual: _Twin | None = None) -> _Twin:
        weight = stored[name]
        card = matmul(
            rows.card, weight.card, residual.card if residual else None, fidelity=fidelity
        )
        exact = rows.exact @ weight.exact
        if residual is None:
            return record(name, card, exact)
        return record(f"{name} + residual", card, exact + residual.exact)

    stream = twin("x", x)
    head_width(stream.card.shape[-1], weights.heads)
    stored = {
        each.name: twin(each.name, getattr(weights, each.name)) for each in fields(weights)[1:]
    }

    normed = norm("attention_norm", stream)
    q, k, v = (project(name, normed) for name in ("query", "key", "value"))
    card = attention(q.card, k.card, v.card, heads=weights.heads, fidelity=fidelity)
    mixed = record("attention", card, _attention(q.exact, k.exact, v.exact, weights.heads))
    stream = project("output", mixed, stream)

    normed = norm("feed_forward_norm", stream)
    gate, up = project("gate", normed), project("up", normed)
    silu = gate.exact * (1 + np.tanh(gate.exact / 2)) / 2
    hidden = record("swiglu", _layers.swiglu(gate.card, up.card), silu * up.exact)
    stream = project("down", hidden, stream)
    return BlockReport(stream.card.read(), tuple(steps))
