"""Layers on images, whose channels come last."""

import numpy as np
import ttnn

from bench import case, down, near_overall, same
from cases_layers import flat, normalised, sizes_of, windows

GROUP = "Convolution and pooling"


def _convolution(name, shape, outputs, side, step, layout=None, groups=1):
    @case(GROUP, f"conv2d, {name}")
    def _(bench):
        x, bias = bench.floats(shape), bench.floats((1, 1, 1, outputs))
        weight = bench.floats((outputs, shape[3] // groups, side, side))
        config = ttnn.Conv2dConfig(shard_layout=layout and getattr(ttnn.TensorMemoryLayout, layout))
        result = ttnn.conv2d(
            input_tensor=bench.rows(x),
            weight_tensor=ttnn.Tensor(weight, ttnn.bfloat16),
            bias_tensor=ttnn.Tensor(bias, ttnn.bfloat16),
            device=bench.device,
            out_channels=outputs,
            stride=(step, step),
            padding=(side // 2, side // 2),
            groups=groups,
            conv_config=config,
            **sizes_of(x, weight),
        )
        seen = np.split(windows(x, side, step, side // 2), groups, 3)
        parts = zip(seen, np.split(weight, groups), strict=True)
        sums = np.concatenate([np.einsum("nhwcij,ocij->nhwo", *part) for part in parts], 3)
        near_overall(result, flat(sums) + bias, 2**-4)


_convolution("7 x 7 on 3 channels", (2, 30, 34, 3), 64, 7, 2)
_convolution("1 x 1", (2, 9, 11, 64), 96, 1, 1)
_convolution("by height", (1, 15, 17, 40), 48, 3, 2, "HEIGHT_SHARDED")
_convolution("by block", (1, 14, 14, 128), 128, 3, 1, "BLOCK_SHARDED")
_convolution("by width", (1, 7, 7, 128), 128, 3, 1, "WIDTH_SHARDED")
_convolution("depthwise", (1, 12, 14, 32), 32, 3, 1, groups=32)


@case(GROUP, "conv1d")
def _(bench):
    x, weight = bench.floats((2, 50, 32)), bench.floats((64, 32, 3))
    result = ttnn.conv1d(
        input_tensor=bench.rows(x),
        weight_tensor=ttnn.Tensor(weight, ttnn.bfloat16),
        device=bench.device,
        in_channels=32,
        out_channels=64,
        batch_size=2,
        input_length=50,
        kernel_size=3,
    )
    seen = np.lib.stride_tricks.sliding_window_view(x, 3, 1)
    near_overall(result, flat(np.einsum("nlci,oci->nlo", seen, weight)), 2**-5)


@case(GROUP, "conv_transpose2d")
def _(bench):
    x, weight = bench.floats((1, 6, 7, 32)), bench.floats((32, 64, 2, 2))
    result = ttnn.conv_transpose2d(
        input_tensor=bench.rows(x),
        weight_tensor=ttnn.Tensor(weight, ttnn.bfloat16),
        device=bench.device,
        out_channels=64,
        stride=(2, 2),
        **sizes_of(x, weight),
    )
    near_overall(result, flat(np.einsum("nhwc,coij->nhiwjo", x, weight)), 2**-5)


def _pooling(name, channels, side, step):
    @case(GROUP, f"{name}, {side} x {side} on {channels} channels")
    def _(bench):
        x = bench.floats((2, 15, 17, channels))
        is_max = name == "max_pool2d"
        pairs = [(each, each) for each in (side, step, side // 2)]
        result = getattr(ttnn, name)(
            bench.rows(flat(x)), *x.shape, *pairs, **({"dilation": (1, 1)} if is_max else {})
        )
        seen = windows(x, side, step, side // 2, -np.inf if is_max else 0)
        near_overall(result, flat((np.max if is_max else np.mean)(seen, (4, 5))), 2**-5)


_pooling("max_pool2d", 16, 3, 2)
_pooling("max_pool2d", 288, 9, 1)
_pooling("avg_pool2d", 80, 7, 2)


@case(GROUP, "max_pool2d, with indices")
def _(bench):
    x = np.argsort(bench.random.random((1, 144, 32)), 1).astype(np.float32).reshape(1, 12, 12, 32)
    values, indices = ttnn.max_pool2d(
        bench.rows(flat(x)), *x.shape, (2, 2), (2, 2), (0, 0), (1, 1), return_indices=True
    )
    expected = flat(windows(x, 2, 2, 0).max((4, 5)))
    same(values, expected)
    np.testing.assert_array_equal(np.take_along_axis(flat(x), down(indices), 2), expected)


@case(GROUP, "adaptive_avg_pool2d")
def _(bench):
    x = bench.floats((2, 12, 12, 64))
    result = ttnn.adaptive_avg_pool2d(bench.rows(flat(x)), *x.shape, (3, 3))
    near_overall(result, flat(windows(x, 4, 4, 0).mean((4, 5))), 2**-5)


@case(GROUP, "global_avg_pool2d")
def _(bench):
    x = bench.floats((2, 7, 7, 64), 0)
    near_overall(ttnn.global_avg_pool2d(bench.up(x)), x.mean((1, 2), keepdims=True), 2**-5)


def bilinear(image, rows, columns):
    """Of one image, at places inside it."""
    weights = [
        np.maximum(0, 1 - abs(places[..., None] - np.arange(size)))
        for places, size in zip((rows, columns), image.shape, strict=False)
    ]
    return np.einsum("...h,...w,hwc->...c", *weights, image)


@case(GROUP, "upsample, bilinear")
def _(bench):
    x = bench.floats((1, 8, 8, 32))
    places = np.clip(np.mgrid[:16, :16] / 2 - 0.25, 0, 7)
    near_overall(ttnn.upsample(bench.rows(x), 2, mode="bilinear"), [bilinear(x[0], *places)], 2**-5)


@case(GROUP, "grid_sample")
def _(bench):
    x, grid = bench.floats((1, 8, 8, 32)), bench.floats((1, 5, 6, 2), -0.8, 0.8)
    columns, rows = np.moveaxis(grid[0] * 4 + 3.5, 2, 0)
    result = ttnn.grid_sample(bench.rows(x), bench.rows(grid))
    near_overall(result, [bilinear(x[0], rows, columns)], 2**-5)


@case(GROUP, "fold")
def _(bench):
    x = bench.floats((2, 8, 12, 16))
    expected = x.reshape(2, 4, 2, 6, 2, 16).swapaxes(2, 3).reshape(-1, 64)
    np.testing.assert_array_equal(down(ttnn.fold(bench.rows(x), 2, 2)).reshape(-1, 64), expected)


@case("Normalisation", "group_norm")
def _(bench):
    x = bench.floats((1, 1, 64, 128))
    mask = ttnn.create_group_norm_input_mask(128, 4, 1, ttnn.bfloat16)
    result = ttnn.group_norm(
        bench.up(x),
        num_groups=4,
        epsilon=1e-5,
        input_mask=ttnn.to_device(mask, bench.device),
        core_grid=ttnn.CoreGrid(y=1, x=1),
        inplace=False,
        num_out_blocks=1,
    )
    near_overall(result, normalised(x.reshape(64, 4, 32), (0, 2)).reshape(x.shape), 2**-4)


@case(GROUP, "experimental.conv3d")
def _(bench):
    x, weight = bench.floats((1, 3, 6, 6, 32)), bench.floats((32, 32))
    result = ttnn.experimental.conv3d(
        input_tensor=bench.rows(x),
        weight_tensor=bench.up(weight),
        device=bench.device,
        dtype=ttnn.bfloat16,
        output_channels=32,
        kernel_size=(1, 1, 1),
    )
    near_overall(result, x @ weight, 2**-5)
