"""Gradients, losses and optimisers."""

import numpy as np
import ttnn

from bench import case, down, near, near_overall
from cases_elementwise import UNARY
from cases_layers import normalised, softmax

BOX = (2, 3, 45, 70)


def _gradient(name):
    reference, (low, high) = (*UNARY[name], (-2, 2))[:2]

    @case("Training", f"{name}_bw")
    def _(bench):
        x, outer = bench.floats(low=low, high=high).astype(float), bench.floats()
        slope = (reference(x + 1e-7) - reference(x - 1e-7)) / 2e-7
        [result] = getattr(ttnn, f"{name}_bw")(bench.up(outer), bench.up(np.float32(x)))
        near_overall(result, outer * slope, 2**-5)


for key in "exp", "gelu", "log", "relu", "rsqrt", "sigmoid", "silu", "sin", "tanh":
    _gradient(key)

# By name: what ttnn does to a tensor of that shape along one axis, and what NumPy does.
ALONG_AN_AXIS = {
    "moreh_softmax": (ttnn.moreh_softmax, softmax),
    "moreh_logsoftmax": (ttnn.moreh_logsoftmax, lambda x, axis: np.log(softmax(x, axis))),
    "moreh_sum": (lambda t, axis: ttnn.moreh_sum(t, axis, keepdim=True), np.sum),
    "moreh_mean": (lambda t, axis: ttnn.moreh_mean(t, dim=axis, keepdim=True), np.mean),
    "moreh_norm": (
        lambda t, axis: ttnn.moreh_norm(t, 2.0, dim=axis, keepdim=True),
        lambda x, axis: np.linalg.norm(x, axis=axis),
    ),
}


def _along_each_axis(name, operation, reference):
    @case("Training", name)
    def _(bench):
        x = bench.floats(BOX)
        for axis in 1, 2, 3:
            expected = reference(x, axis)
            expected = expected if expected.ndim == 4 else np.expand_dims(expected, axis)
            near_overall(operation(bench.up(x), axis), expected, 2**-4)


for key, pair in ALONG_AN_AXIS.items():
    _along_each_axis(key, *pair)


@case("Training", "moreh_softmax_backward")
def _(bench):
    y, outer = bench.floats(BOX, 0, 0.1), bench.floats(BOX)
    expected = y * (outer - (y * outer).sum(3, keepdims=True))
    near_overall(ttnn.moreh_softmax_backward(bench.up(y), bench.up(outer), 3), expected, 2**-5)


@case("Training", "moreh_layer_norm")
def _(bench):
    x = bench.floats(BOX)
    near_overall(ttnn.moreh_layer_norm(bench.up(x), 1, 1e-5)[0], normalised(x), 2**-5)


@case("Training", "moreh_group_norm")
def _(bench):
    x = bench.floats((2, 4, 45, 70))
    expected = normalised(x.reshape(4, -1)).reshape(x.shape)
    near_overall(ttnn.moreh_group_norm(bench.up(x), 2)[0], expected, 2**-4)


@case("Training", "moreh_matmul")
def _(bench):
    a, b = bench.floats((2, 45, 70)), bench.floats((2, 100, 70))
    result = ttnn.moreh_matmul(bench.up(a), bench.up(b), transpose_other=True)
    near_overall(result, a @ b.swapaxes(1, 2), 2**-4)


@case("Training", "moreh_sgd")
def _(bench):
    weight, slope = bench.floats((2, 64, 96))
    [result, *_] = ttnn.moreh_sgd(
        bench.up(weight), bench.up(slope), lr=0.25, momentum_initialized=False
    )
    near_overall(result, weight - slope / 4)


@case("Training", "moreh_adam")
def _(bench):
    weight, slope, mean = bench.floats((3, 64, 96))
    squares = bench.floats((64, 96), 1)
    [result, *_] = ttnn.moreh_adam(
        *map(bench.up, (weight, slope, mean, squares)), lr=0.25, beta1=0.5, beta2=0.5, step=1
    )
    near_overall(result, weight - (mean + slope) / np.sqrt(squares + slope**2) / 4, 2**-5)


@case("Training", "moreh_nll_loss")
def _(bench):
    x, wanted = bench.floats((45, 70)), bench.integers((45,), 0, 70)
    result = ttnn.moreh_nll_loss(bench.up(x), bench.up(wanted), "none")
    np.testing.assert_array_equal(down(result).ravel(), -x[range(45), wanted])


@case("Training", "mse_loss")
def _(bench):
    x, y = bench.floats(), bench.floats()
    near(ttnn.mse_loss(bench.up(x), bench.up(y)), (x - y) ** 2)


@case("Training", "embedding_bw")
def _(bench):
    tokens, outer = bench.integers((2, 32), 0, 96, np.uint32), bench.floats((1, 1, 64, 64))
    expected = np.zeros((1, 1, 96, 64), np.float32)
    np.add.at(expected[0, 0], tokens.ravel(), outer[0, 0])
    result = ttnn.embedding_bw(bench.rows(tokens), bench.up(expected[0, 0]), bench.up(outer))
    near_overall(result, expected)


@case("Random", "experimental.dropout")
def _(bench):
    x = bench.floats(low=1)
    result = down(ttnn.experimental.dropout(bench.up(x), 0.25, 2.0, 7))
    np.testing.assert_array_equal(result, np.where(result == 0, 0, 2 * x))
    assert abs(np.mean(result == 0) - 0.25) < 0.05


@case("Random", "rand")
def _(bench):
    values = down(ttnn.rand((128, 128), bench.device, dtype=ttnn.float32, seed=7))
    np.testing.assert_allclose(np.quantile(values, [0, 0.3, 0.7, 1]), [0, 0.3, 0.7, 1], atol=0.03)


@case("Random", "bernoulli")
def _(bench):
    values = down(ttnn.bernoulli(bench.up(np.full((128, 128), 0.25, np.float32)), 7))
    assert {*values.ravel()} == {0, 1} and abs(values.mean() - 0.25) < 0.03
