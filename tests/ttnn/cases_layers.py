"""Reductions, products, and the layers of networks."""

import numpy as np
import ttnn

from bench import case, near, near_overall, same


def softmax(x, axis=-1):
    powers = np.exp(x - x.max(axis, keepdims=True))
    return powers / powers.sum(axis, keepdims=True)


def normalised(x, axes=-1):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def _reduction(name, reference):
    @case("Reduction", name)
    def _(bench):
        x = bench.floats()
        for axis in 2, 1:
            near_overall(
                getattr(ttnn, name)(bench.up(x), axis, keepdim=True),
                reference(x, axis, keepdims=True),
            )


for key in "sum", "mean", "max", "min":
    _reduction(key, getattr(np, key))
_reduction("var", lambda x, axis, keepdims: x.var(axis, ddof=1, keepdims=keepdims))
_reduction("std", lambda x, axis, keepdims: x.std(axis, ddof=1, keepdims=keepdims))


@case("Reduction", "sum, outer and whole")
def _(bench):
    x = bench.floats(low=0)
    near_overall(ttnn.sum(bench.up(x), 0), x.sum(0))
    near_overall(ttnn.sum(bench.up(x), (1, 2), keepdim=True), x.sum((1, 2), keepdims=True))


@case("Reduction", "prod")
def _(bench):
    x = bench.floats((3, 1, 45, 70))
    near(ttnn.prod(bench.up(x), 0), x.prod(0))


@case("Reduction", "cumsum")
def _(bench):
    x = bench.floats()
    near_overall(ttnn.cumsum(bench.up(x), 1), x.cumsum(1))


@case("Reduction", "cumprod")
def _(bench):
    x = bench.floats((4, 45, 70))
    near(ttnn.cumprod(bench.up(x), 0), x.cumprod(0))


def _distinct(bench):
    return np.argsort(bench.random.random((32, 128))).astype(np.float32) - 50


@case("Sorting", "argmax")
def _(bench):
    x = _distinct(bench)
    same(ttnn.argmax(bench.rows(x), -1), x.argmax(-1))


@case("Sorting", "topk")
def _(bench):
    x = _distinct(bench)
    values, indices = ttnn.topk(bench.up(x), 32)
    same(values, -np.sort(-x)[:, :32])
    same(indices, np.argsort(-x)[:, :32])


@case("Sorting", "sort")
def _(bench):
    x = _distinct(bench)
    values, indices = ttnn.sort(bench.up(x))
    same(values, np.sort(x))
    same(indices, np.argsort(x))


def _matmul(name, left, right, dtype=None, error=2**-5, **options):
    @case("Matmul", name)
    def _(bench):
        a, b = bench.floats(left), bench.floats(right)
        given = {key: make() for key, make in options.items()}
        near_overall(ttnn.matmul(bench.up(a, dtype), bench.up(b, dtype), **given), a @ b, error)


BLOCKS = {
    "in0_block_w": 2,
    "out_subblock_h": 1,
    "out_subblock_w": 2,
    "compute_with_storage_grid_size": (2, 2),
}
_matmul("matmul", (45, 70), (70, 100))
_matmul("matmul, batched", (3, 45, 70), (3, 70, 100))
_matmul("matmul, bfloat8_b", (64, 96), (96, 128), ttnn.bfloat8_b)
_matmul(
    "matmul, float32",
    (64, 96),
    (96, 128),
    ttnn.float32,
    2**-9,
    compute_kernel_config=lambda: ttnn.WormholeComputeKernelConfig(
        math_fidelity=ttnn.MathFidelity.HiFi4, fp32_dest_acc_en=True
    ),
)
_matmul(
    "matmul, reuse",
    (4, 64, 128),
    (4, 128, 64),
    program_config=lambda: ttnn.MatmulMultiCoreReuseProgramConfig(
        per_core_M=2, per_core_N=2, **BLOCKS
    ),
)
_matmul(
    "matmul, 2D multicast",
    (128, 256),
    (256, 128),
    program_config=lambda: ttnn.MatmulMultiCoreReuseMultiCastProgramConfig(
        per_core_M=2, per_core_N=2, transpose_mcast=False, fused_activation=None, **BLOCKS
    ),
)
_matmul(
    "matmul, 1D multicast",
    (64, 256),
    (256, 256),
    program_config=lambda: ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(
        per_core_M=2, per_core_N=2, fuse_batch=True, fused_activation=None, mcast_in0=True, **BLOCKS
    ),
)


@case("Matmul", "matmul, tiny tiles")
def _(bench):
    a, b = bench.floats((16, 64)), bench.floats((64, 96))
    tiny = ttnn.Tile((8, 32))
    left = ttnn.to_device(
        ttnn.Tensor(a, ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, tile=tiny), bench.device
    )
    config = ttnn.MatmulMultiCoreReuseProgramConfig(
        per_core_M=2, per_core_N=3, **BLOCKS | {"out_subblock_w": 1}
    )
    near_overall(
        ttnn.matmul(left, bench.up(b), output_tile=tiny, program_config=config), a @ b, 2**-5
    )


def _linear(name, activation, reference):
    @case("Matmul", name)
    def _(bench):
        x, weight, bias = bench.floats(), bench.floats((70, 200), -0.3, 0.3), bench.floats((1, 200))
        result = ttnn.linear(
            bench.up(x),
            bench.up(weight),
            bias=bench.up(bias),
            activation=activation,
            core_grid=ttnn.CoreGrid(y=2, x=2),
        )
        near_overall(result, reference(x @ weight + bias), 2**-5)


_linear("linear", None, lambda x: x)
_linear("linear, relu", "relu", lambda x: np.maximum(x, 0))
_linear("linear, silu", "silu", lambda x: x / (1 + np.exp(-x)))


@case("Normalisation", "softmax")
def _(bench):
    x = bench.floats()
    near(ttnn.softmax(bench.up(x), -1), softmax(x), 2**-4)


@case("Normalisation", "softmax, over columns")
def _(bench):
    x = bench.floats()
    near(ttnn.softmax(bench.up(x), 1), softmax(x, 1), 2**-4)


@case("Normalisation", "layer_norm")
def _(bench):
    x, weight, bias = bench.floats((2, 45, 96)), bench.floats((1, 96)), bench.floats((1, 96))
    result = ttnn.layer_norm(
        bench.up(x), weight=bench.up(weight), bias=bench.up(bias), epsilon=1e-5
    )
    near_overall(result, normalised(x) * weight + bias)


@case("Normalisation", "rms_norm")
def _(bench):
    x = bench.floats()
    near_overall(
        ttnn.rms_norm(bench.up(x), epsilon=1e-5),
        x / np.sqrt(np.mean(x * x, -1, keepdims=True) + 1e-5),
    )


@case("Normalisation", "batch_norm")
def _(bench):
    x, mean, variance = (
        bench.floats((2, 3, 45, 70)),
        bench.floats((1, 3, 1, 1)),
        bench.floats((1, 3, 1, 1), 0.5),
    )
    result = ttnn.batch_norm(
        bench.up(x), running_mean=bench.up(mean), running_var=bench.up(variance)
    )
    near_overall(result, (x - mean) / np.sqrt(variance + 1e-5))


@case("Attention", "transformer.scaled_dot_product_attention")
def _(bench):
    q, k, v = (bench.floats((1, 2, 128, 64)) for _ in range(3))
    scores = q @ k.swapaxes(2, 3) / 8 + np.triu(np.full((128, 128), -np.inf), 1)
    result = ttnn.transformer.scaled_dot_product_attention(
        *map(bench.up, (q, k, v)), is_causal=True
    )
    near_overall(result, softmax(scores) @ v, 2**-4)


@case("Attention", "transformer.split_query_key_value_and_split_heads")
def _(bench):
    x = bench.floats((2, 32, 3 * 128))
    q, k, v = x.reshape(2, 32, 3, 2, 64).transpose(2, 0, 3, 1, 4)
    results = ttnn.transformer.split_query_key_value_and_split_heads(bench.up(x), num_heads=2)
    for result, expected in zip(results, (q, k.swapaxes(2, 3), v), strict=True):
        same(result, expected)


@case("Attention", "transformer.concatenate_heads")
def _(bench):
    x = bench.floats((2, 3, 32, 64))
    same(ttnn.transformer.concatenate_heads(bench.up(x)), x.swapaxes(1, 2).reshape(2, 32, 192))


def windows(x, side, step, margin, fill=0):
    padded = np.pad(x, [(0, 0), (margin, margin), (margin, margin), (0, 0)], constant_values=fill)
    return np.lib.stride_tricks.sliding_window_view(padded, (side, side), (1, 2))[:, ::step, ::step]


def flat(x):
    return x.reshape(1, 1, -1, x.shape[-1])


def sizes_of(x, weight):
    batch, height, width, channels = x.shape
    return {
        "batch_size": batch,
        "input_height": height,
        "input_width": width,
        "in_channels": channels,
        "kernel_size": weight.shape[2:],
    }


@case("Convolution and pooling", "conv2d")
def _(bench):
    x, weight = bench.floats((1, 12, 14, 32)), bench.floats((64, 32, 3, 3))
    result = ttnn.conv2d(
        input_tensor=bench.rows(x),
        weight_tensor=ttnn.Tensor(weight, ttnn.bfloat16),
        device=bench.device,
        out_channels=64,
        stride=(1, 1),
        padding=(1, 1),
        **sizes_of(x, weight),
    )
    expected = np.einsum("nhwcij,ocij->nhwo", windows(x, 3, 1, 1), weight)
    near_overall(result, flat(expected), 2**-5)


def _pooling(name, reference):
    @case("Convolution and pooling", name)
    def _(bench):
        x = bench.floats((1, 12, 14, 32))
        options = {"dilation": (1, 1)} if name == "max_pool2d" else {}
        result = getattr(ttnn, name)(
            bench.rows(flat(x)), 1, 12, 14, 32, (2, 2), (2, 2), (0, 0), **options
        )
        near_overall(result, flat(reference(windows(x, 2, 2, 0), (4, 5))))


_pooling("max_pool2d", np.max)
_pooling("avg_pool2d", np.mean)


@case("Convolution and pooling", "upsample")
def _(bench):
    x = bench.floats((1, 12, 14, 32))
    same(ttnn.upsample(bench.rows(x), 2), x.repeat(2, 1).repeat(2, 2))
