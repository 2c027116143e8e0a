"""Inputs and NumPy references for the workloads' tests."""

import ml_dtypes
import numpy as np


def integers(*shape):
    return np.random.default_rng(sum(shape)).integers(-3, 4, shape).astype(np.float32)


def normal(seed, *shape):
    values = np.random.default_rng(seed).normal(size=shape)
    return values.astype(ml_dtypes.bfloat16).astype(np.float32)


def relative_error(result, expected):
    return np.linalg.norm(result - expected) / np.linalg.norm(expected)


def softmax_attention(q, k, v, heads):
    q, k, v = (x.astype(float).reshape(len(x), heads, -1) for x in (q, k, v))
    scores = np.einsum("ihd,jhd->hij", q, k) / np.sqrt(q.shape[2])
    scores[:, ~np.tri(len(q), len(k), len(k) - len(q), dtype=bool)] = -np.inf
    weights = np.exp(scores - scores.max(2, keepdims=True))
    return np.einsum("hij,jhd->ihd", weights / weights.sum(2, keepdims=True), v).reshape(len(q), -1)
