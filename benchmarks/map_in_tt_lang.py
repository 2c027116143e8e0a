"""The map of bench_map.py for tt-lang-sim: a tile at a time, with two pages in each buffer.

It prints the wall time of the operation alone, in seconds.
"""

import os
import time

import torch
import ttl
import ttnn

TILES = int(os.environ["TILES"])


def own_tiles() -> range:
    rank, ranks = ttl.node(dims=1), ttl.grid_size(dims=1)
    return range(TILES * rank // ranks, TILES * (rank + 1) // ranks)


@ttl.operation(grid="full")
def add(left: ttnn.Tensor, right: ttnn.Tensor, total: ttnn.Tensor) -> None:
    lefts = ttl.make_dataflow_buffer_like(left, shape=(1, 1), block_count=2)
    rights = ttl.make_dataflow_buffer_like(right, shape=(1, 1), block_count=2)
    sums = ttl.make_dataflow_buffer_like(total, shape=(1, 1), block_count=2)

    @ttl.compute()
    def compute() -> None:
        for _ in own_tiles():
            with lefts.wait() as a, rights.wait() as b, sums.reserve() as c:
                c.store(a + b)

    @ttl.datamovement()
    def reader() -> None:
        for tile in own_tiles():
            with lefts.reserve() as a, rights.reserve() as b:
                first = ttl.copy(left[tile, 0], a)
                second = ttl.copy(right[tile, 0], b)
                first.wait()
                second.wait()

    @ttl.datamovement()
    def writer() -> None:
        for tile in own_tiles():
            with sums.wait() as c:
                ttl.copy(c, total[tile, 0]).wait()


def main() -> None:
    device = ttnn.open_device(device_id=0)
    values = torch.randn(3, 32 * TILES, 32, dtype=torch.bfloat16)
    tensors = [
        ttnn.from_torch(each.clone(), dtype=ttnn.bfloat16, layout=ttnn.TILE_LAYOUT, device=device)
        for each in values
    ]
    began = time.perf_counter()
    add(*tensors)
    seconds = time.perf_counter() - began
    expected = values[0].float() + values[1].float()
    torch.testing.assert_close(ttnn.to_torch(tensors[2]).float(), expected, atol=0.07, rtol=0)
    print(seconds)


if __name__ == "__main__":
    main()
