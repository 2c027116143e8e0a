"""Operations that move values and do not change them."""

import numpy as np
import ttnn

from bench import case, down, near, near_overall, same

BOX = (2, 3, 45, 70)

# By name: what ttnn does to a tensor of that shape, and what NumPy does.
MOVES = {
    "clone": (ttnn.clone, np.copy),
    "transpose": (lambda t: ttnn.transpose(t, 2, 3), lambda x: x.swapaxes(2, 3)),
    "transpose, outer": (lambda t: ttnn.transpose(t, 1, 2), lambda x: x.swapaxes(1, 2)),
    "permute": (lambda t: ttnn.permute(t, (3, 0, 2, 1)), lambda x: x.transpose(3, 0, 2, 1)),
    "reshape": (lambda t: ttnn.reshape(t, (9, 15, 140)), lambda x: x.reshape(9, 15, 140)),
    "slice": (lambda t: ttnn.slice(t, (0, 1, 32, 0), (2, 3, 45, 64)), lambda x: x[:, 1:, 32:, :64]),
    "slice, ragged": (lambda t: t[:, :, 3:40:2, 5:69], lambda x: x[:, :, 3:40:2, 5:69]),
    "concat": (lambda t: ttnn.concat([t, t], 1), lambda x: np.concatenate([x, x], 1)),
    "concat, ragged": (lambda t: ttnn.concat([t, t], 3), lambda x: np.concatenate([x, x], 3)),
    "stack": (lambda t: ttnn.stack([t, t], 0), lambda x: np.stack([x, x])),
    "split": (lambda t: ttnn.split(t, 35, 3)[1], lambda x: x[..., 35:]),
    "repeat": (lambda t: ttnn.repeat(t, (2, 1, 1, 2)), lambda x: np.tile(x, (2, 1, 1, 2))),
    "repeat_interleave": (lambda t: ttnn.repeat_interleave(t, 2, 1), lambda x: x.repeat(2, 1)),
    "roll": (lambda t: ttnn.roll(t, 5, 3), lambda x: np.roll(x, 5, 3)),
    "pad": (
        lambda t: ttnn.pad(t, [(0, 0), (0, 1), (0, 19), (0, 26)], 3.0),
        lambda x: np.pad(x, [(0, 0), (0, 1), (0, 19), (0, 26)], constant_values=3),
    ),
    "expand": (
        lambda t: ttnn.expand(t[:, :1], BOX),
        lambda x: np.broadcast_to(x[:, :1], BOX),
    ),
    "chunk": (lambda t: ttnn.chunk(t, 3, 2)[2], lambda x: x[:, :, 30:]),
    "full_like": (lambda t: ttnn.full_like(t, 2.5), lambda x: np.full_like(x, 2.5)),
    "permute, 5 dimensions": (
        lambda t: ttnn.permute(ttnn.reshape(t, (2, 3, 5, 9, 70)), (2, 0, 4, 3, 1)),
        lambda x: x.reshape(2, 3, 5, 9, 70).transpose(2, 0, 4, 3, 1),
    ),
    "reallocate": (ttnn.reallocate, np.copy),
    "zeros_like": (ttnn.zeros_like, np.zeros_like),
    "to_memory_config, L1": (lambda t: ttnn.to_memory_config(t, ttnn.L1_MEMORY_CONFIG), np.copy),
}


def _move(name, operation, reference):
    @case("Layout", name)
    def _(bench):
        x = bench.floats(BOX)
        for tensor in bench.up(x), bench.rows(x):
            same(operation(tensor), reference(x))


def _relayout(name, shape):
    @case("Layout", name)
    def _(bench):
        x = bench.floats(shape)
        same(ttnn.to_layout(bench.rows(x), ttnn.TILE_LAYOUT), x)
        same(ttnn.to_layout(bench.up(x), ttnn.ROW_MAJOR_LAYOUT), x)


def _sharded(strategy):
    @case("Sharded", f"add, by {strategy.lower()}")
    def _(bench):
        x, y = bench.floats((128, 256)), bench.floats((128, 256))
        memory = ttnn.create_sharded_memory_config(
            x.shape, ttnn.CoreGrid(y=2, x=2), getattr(ttnn.ShardStrategy, strategy)
        )
        total = ttnn.add(
            ttnn.to_memory_config(bench.up(x), memory),
            bench.up(y, memory=memory),
            memory_config=memory,
        )
        near(total, x + y)
        near(ttnn.to_memory_config(total, ttnn.DRAM_MEMORY_CONFIG), x + y)


for key, pair in MOVES.items():
    _move(key, *pair)
_relayout("to_layout", (2, 64, 320))
_relayout("to_layout, ragged", BOX)
for key in "HEIGHT", "WIDTH", "BLOCK":
    _sharded(key)


@case("Indexing", "embedding")
def _(bench):
    table, tokens = bench.floats((100, 96)), bench.integers((2, 32), 0, 100, np.uint32)
    for layout in ttnn.ROW_MAJOR_LAYOUT, ttnn.TILE_LAYOUT:
        same(ttnn.embedding(bench.rows(tokens), bench.rows(table), layout=layout), table[tokens])


@case("Indexing", "gather")
def _(bench):
    x, index = bench.floats((45, 70)), bench.integers((45, 20), 0, 70, np.uint32)
    same(ttnn.gather(bench.up(x), 1, bench.up(index)), np.take_along_axis(x, index.astype(int), 1))


@case("Indexing", "scatter")
def _(bench):
    x, values = bench.floats((45, 70)), bench.floats((45, 20))
    index = np.argsort(bench.random.random(x.shape))[:, :20].astype(np.int32)
    result = ttnn.scatter(bench.up(x), 1, bench.up(index), bench.up(values))
    np.put_along_axis(x, index, values, 1)
    same(result, x)


@case("Indexing", "scatter_add")
def _(bench):
    x, values = bench.floats((45, 70)), bench.floats((45, 20))
    index = bench.integers((45, 20), 0, 70)
    result = ttnn.scatter_add(bench.up(x), 1, bench.up(index), bench.up(values))
    np.add.at(x, (np.arange(45)[:, None], index), values)
    near_overall(result, x)


@case("Indexing", "index_fill")
def _(bench):
    x, index = bench.floats(BOX), np.uint32([1, 44, 7])
    result = ttnn.index_fill(bench.rows(x), 2, bench.rows(index), 9.0)
    x[:, :, index] = 9
    same(result, x)


@case("Indexing", "nonzero")
def _(bench):
    x = bench.integers((1, 1, 1, 96), 0, 2, np.float32)
    count, places = map(down, ttnn.nonzero(bench.rows(x)))
    np.testing.assert_array_equal(places.reshape(-1, 4)[: count.flat[0]], np.argwhere(x))


@case("Indexing", "experimental.slice_write")
def _(bench):
    x, part = bench.floats(BOX), bench.floats((2, 1, 10, 70))
    held = bench.rows(x)
    ttnn.experimental.slice_write(bench.rows(part), held, (0, 1, 5, 0), (2, 2, 15, 70), (1,) * 4)
    x[:, 1:2, 5:15] = part
    same(held, x)
