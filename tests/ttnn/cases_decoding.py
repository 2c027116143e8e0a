"""What a language model needs for one token at a time, and on sharded tensors."""

import numpy as np
import ttnn

from bench import case, down, near, near_overall, same
from cases_layers import normalised, softmax

HEADS, WIDTH, CACHED = 8, 64, 256


def sharded(shape, rows, columns, strategy):
    return ttnn.create_sharded_memory_config(
        shape, ttnn.CoreGrid(y=rows, x=columns), getattr(ttnn.ShardStrategy, strategy)
    )


def chunks(queries=32, keys=128):
    return ttnn.SDPAProgramConfig(
        compute_with_storage_grid_size=(4, 2), q_chunk_size=queries, k_chunk_size=keys
    )


def attention(q, k, v, mask=0):
    return softmax(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]) + mask) @ v


def turned(x):
    first, second = np.split(x, 2, -1)
    return np.concatenate([-second, first], -1)


def _decoding(bench):
    """One query for each of two users, their caches, their positions, and the answer."""
    q = bench.floats((1, 2, HEADS, WIDTH))
    k, v = (bench.floats((2, 1, CACHED, WIDTH)) for _ in range(2))
    ends = [37, 200]
    rows = [
        attention(q[0, n], k[n, 0, : end + 1], v[n, 0, : end + 1]) for n, end in enumerate(ends)
    ]
    return q, k, v, ends, np.array([rows])


@case("Attention", "transformer.scaled_dot_product_attention_decode")
def _(bench):
    *tensors, ends, expected = _decoding(bench)
    result = ttnn.transformer.scaled_dot_product_attention_decode(
        *map(bench.up, tensors), cur_pos=ends, program_config=chunks()
    )
    near_overall(result, expected, 2**-4)


@case("Attention", "transformer.paged_scaled_dot_product_attention_decode")
def _(bench):
    q, k, v, ends, expected = _decoding(bench)
    table = bench.random.permutation(8).astype(np.int32)
    k, v = (cache.reshape(8, 1, 64, WIDTH)[np.argsort(table)] for cache in (k, v))
    result = ttnn.transformer.paged_scaled_dot_product_attention_decode(
        *map(bench.up, (q, k, v)),
        bench.rows(table.reshape(2, 4)),
        cur_pos_tensor=bench.rows(np.int32(ends)),
        program_config=chunks(),
    )
    near_overall(result, expected, 2**-4)


@case("Attention", "transformer.scaled_dot_product_attention, masked and ragged")
def _(bench):
    q, k, v = (bench.floats((2, 2, 70, WIDTH)) for _ in range(3))
    mask = bench.floats((2, 1, 70, 70))
    result = ttnn.transformer.scaled_dot_product_attention(
        *map(bench.up, (q, k, v)), attn_mask=bench.up(mask), is_causal=False
    )
    near_overall(result, attention(q, k, v, mask), 2**-3)


@case("Attention", "transformer.joint_scaled_dot_product_attention")
def _(bench):
    q, k, v = (bench.floats((1, 2, 192, WIDTH)) for _ in range(3))
    parts = [bench.up(x[:, :, rows]) for rows in (slice(128), slice(128, None)) for x in (q, k, v)]
    results = ttnn.transformer.joint_scaled_dot_product_attention(
        *parts, joint_strategy="rear", program_config=chunks(64, 64)
    )
    for result, expected in zip(results, np.split(attention(q, k, v), [128], 2), strict=True):
        near_overall(result, expected, 2**-4)


@case("Attention", "scale_mask_softmax_in_place")
def _(bench):
    x, mask = bench.floats((2, 1, 64, 96)), bench.floats((2, 1, 1, 96))
    result = ttnn.scale_mask_softmax_in_place(bench.up(x), 0.5, bench.up(mask))
    near(result, softmax(x / 2 + mask), 2**-4)


@case("Attention", "experimental.rotary_embedding")
def _(bench):
    x, cos, sin = bench.floats((1, 2, 64, WIDTH)), *bench.floats((2, 1, 1, 64, WIDTH))
    expected = x * cos + turned(x) * sin
    near_overall(ttnn.experimental.rotary_embedding(*map(bench.up, (x, cos, sin))), expected)


@case("Attention", "experimental.rotary_embedding_llama")
def _(bench):
    x, cos, sin = bench.floats((1, 2, 64, WIDTH)), *bench.floats((2, 1, 1, 64, WIDTH))
    pairs = np.kron(np.eye(WIDTH // 2), [[0, 1], [-1, 0]]).astype(np.float32)
    tensors = map(bench.up, (x, cos, sin, pairs[None, None, :32, :32]))
    near_overall(ttnn.experimental.rotary_embedding_llama(*tensors), x * cos + x @ pairs * sin)


@case("Attention", "experimental.rotate_half")
def _(bench):
    x = bench.floats((1, 2, 64, WIDTH))
    same(ttnn.experimental.rotate_half(bench.up(x)), turned(x))


@case("Attention", "experimental.nlp_create_qkv_heads")
def _(bench):
    x = bench.floats((2, 1, 32, 8 * WIDTH))
    heads = np.split(x.reshape(2, 32, 8, WIDTH).swapaxes(1, 2), [4, 6], 1)
    results = ttnn.experimental.nlp_create_qkv_heads(
        bench.up(x), num_heads=4, num_kv_heads=2, transpose_k_heads=False
    )
    for result, expected in zip(results, heads, strict=True):
        same(result, expected)


@case("Attention", "experimental.nlp_create_qkv_heads_decode")
def _(bench):
    x = bench.floats((1, 1, 4, 8 * WIDTH))
    heads = np.split(x.reshape(1, 4, 8, WIDTH), [4, 6], 2)
    results = ttnn.experimental.nlp_create_qkv_heads_decode(
        bench.up(x, memory=ttnn.L1_MEMORY_CONFIG),
        num_heads=4,
        num_kv_heads=2,
        memory_config=ttnn.L1_HEIGHT_SHARDED_MEMORY_CONFIG,
    )
    for result, expected in zip(results, heads, strict=True):
        same(result, expected)


@case("Attention", "experimental.nlp_concat_heads_decode")
def _(bench):
    x = bench.floats((1, 4, 32, WIDTH))
    result = ttnn.experimental.nlp_concat_heads_decode(
        bench.up(x, memory=sharded(x.shape, 1, 4, "HEIGHT")), num_heads=HEADS
    )
    np.testing.assert_array_equal(down(result)[0, 0, :4], x[0, :, :HEADS].reshape(4, -1))


@case("Caches", "fill_cache")
def _(bench):
    cache, x = bench.floats((3, 2, 128, WIDTH)), bench.floats((1, 2, 64, WIDTH))
    ttnn.fill_cache(held := bench.up(cache), bench.up(x), 1)
    cache[1, :, :64] = x
    same(held, cache)


@case("Caches", "update_cache")
def _(bench):
    cache, x = bench.floats((32, 2, 64, WIDTH)), bench.floats((1, 2, 32, WIDTH))
    ttnn.update_cache(held := bench.up(cache), bench.up(x), 37)
    cache[:, :, 37] = x[0].swapaxes(0, 1)
    same(held, cache)


@case("Caches", "experimental.paged_update_cache")
def _(bench):
    cache, x = bench.floats((4, 2, 64, WIDTH)), bench.floats((1, 2, 2, WIDTH))
    ttnn.experimental.paged_update_cache(
        held := bench.up(cache),
        bench.up(x, memory=sharded((64, WIDTH), 1, 2, "HEIGHT")),
        update_idxs_tensor=bench.rows(np.int32([5, 100])),
        page_table=bench.rows(np.int32([[2, 0], [3, 1]])),
    )
    cache[2, :, 5], cache[1, :, 36] = x[0]
    same(held, cache)


@case("Caches", "experimental.paged_fill_cache")
def _(bench):
    cache, x = bench.floats((4, 2, 64, WIDTH)), bench.floats((1, 2, 128, WIDTH))
    table = bench.rows(np.int32([[2, 0], [3, 1]]))
    ttnn.experimental.paged_fill_cache(held := bench.up(cache), bench.up(x), table, batch_idx=1)
    cache[3], cache[1] = np.split(x[0], 2, 1)
    same(held, cache)


@case("Sorting", "sampling")
def _(bench):
    x = np.argsort(bench.random.random((1, 1, 32, 64))).astype(np.float32)
    tokens = bench.integers(x.shape, 0, 50_000)
    result = ttnn.sampling(
        bench.up(x),
        bench.rows(tokens),
        k=bench.rows(np.ones(32, np.uint32)),
        p=bench.rows(np.zeros(32, np.float32)),
        temp=bench.rows(np.ones(32, np.float32)),
    )
    same(result, np.take_along_axis(tokens, x.argmax(3)[..., None], 3).swapaxes(2, 3))


@case("Sorting", "argmax, wide")
def _(bench):
    x = bench.floats((1, 1, 5, 5000))
    x[0, 0, range(5), bench.random.integers(0, 5000, 5)] = 3
    for tensor in bench.rows(x), bench.up(x):
        same(ttnn.argmax(tensor, -1), x.argmax(-1))


@case("Sorting", "topk, wide")
def _(bench):
    x = bench.floats((1, 1, 32, 8192), -100, 100)
    same(ttnn.topk(bench.up(x), 32)[0], -np.sort(-x)[..., :32])


def _sharded_norm(name, reference):
    @case("Sharded", f"{name}, sharded")
    def _(bench):
        x, weight = bench.floats((1, 1, 64, 256)), bench.floats((1, 256))
        for rows, strategy in (2, "BLOCK"), (1, "WIDTH"):
            memory = sharded(x.shape, rows, 4, strategy)
            config = ttnn.LayerNormShardedMultiCoreProgramConfig(
                compute_with_storage_grid_size=(4, rows),
                subblock_w=2,
                block_h=2 // rows,
                block_w=2,
                inplace=False,
            )
            result = getattr(ttnn, name)(
                bench.up(x, memory=memory),
                weight=bench.up(weight),
                epsilon=1e-5,
                program_config=config,
                memory_config=memory,
            )
            near_overall(result, reference(x) * weight, 2**-5)


_sharded_norm("layer_norm", normalised)
_sharded_norm("rms_norm", lambda x: x / np.sqrt(np.mean(x * x, -1, keepdims=True) + 1e-5))


@case("Sharded", "softmax_in_place, sharded")
def _(bench):
    x = bench.floats((4, 1, 64, 128))
    config = ttnn.SoftmaxShardedMultiCoreProgramConfig(
        compute_with_storage_grid_size=(2, 2), subblock_w=2, block_h=2, block_w=4
    )
    held = bench.up(x, memory=sharded(x.shape, 2, 2, "HEIGHT"))
    near(ttnn.softmax_in_place(held, program_config=config), softmax(x), 2**-4)


@case("Sharded", "reshard")
def _(bench):
    x = bench.floats((1, 1, 256, 128))
    for put in bench.up, bench.rows:
        held = ttnn.to_memory_config(put(x), sharded(x.shape, 2, 2, "HEIGHT"))
        for strategy in "BLOCK", "WIDTH":
            same(held := ttnn.reshard(held, sharded(x.shape, 2, 2, strategy)), x)


@case("Sharded", "transpose, sharded rows")
def _(bench):
    x = bench.floats((1, 4, 48, 80))
    held = ttnn.to_memory_config(bench.rows(x), sharded(x.shape, 1, 4, "HEIGHT"))
    same(ttnn.transpose(held, 2, 3), x.swapaxes(2, 3))


@case("Sharded", "concat, sharded")
def _(bench):
    x, y = bench.floats((2, 1, 1, 128, 64))
    memory = sharded(x.shape, 2, 2, "HEIGHT")
    for put in bench.up, bench.rows:
        parts = [ttnn.to_memory_config(put(each), memory) for each in (x, y)]
        result = ttnn.concat(parts, 3, memory_config=sharded((128, 128), 2, 2, "HEIGHT"))
        same(result, np.concatenate([x, y], 3))


@case("Matmul", "matmul, sharded")
def _(bench):
    a, b = bench.floats((1, 1, 128, 256)), bench.floats((256, 128))
    for rows, strategy in (2, "BLOCK"), (1, "WIDTH"), (1, "HEIGHT"):
        held = bench.up(a, memory=sharded(a.shape, rows, 2, strategy))
        near_overall(ttnn.matmul(held, bench.up(b)), a @ b, 2**-5)


@case("Matmul", "matmul, weights sharded in DRAM")
def _(bench):
    a, b = bench.floats((1, 1, 32, 256)), bench.floats((1, 1, 256, 512))
    banks = ttnn.CoreRangeSet([ttnn.CoreRange(ttnn.CoreCoord(0, 0), ttnn.CoreCoord(7, 0))])
    in_banks = ttnn.MemoryConfig(
        ttnn.TensorMemoryLayout.WIDTH_SHARDED,
        ttnn.BufferType.DRAM,
        ttnn.ShardSpec(banks, (256, 64), ttnn.ShardOrientation.ROW_MAJOR),
    )
    result = ttnn.matmul(
        bench.up(a, memory=sharded(a.shape, 1, 4, "WIDTH")),
        bench.up(b, memory=in_banks),
        program_config=ttnn.MatmulMultiCoreReuseMultiCastDRAMShardedProgramConfig(
            in0_block_w=2, per_core_M=1, per_core_N=4
        ),
        memory_config=ttnn.L1_WIDTH_SHARDED_MEMORY_CONFIG,
    )
    near_overall(result, a @ b, 2**-5)


@case("Matmul", "sparse_matmul")
def _(bench):
    a, b = bench.floats((1, 1, 32, 64)), bench.floats((1, 4, 64, 64))
    chosen = np.float32([[[[1, 0, 0, 1]]]])
    config = ttnn.MatmulMultiCoreReuseMultiCast1DProgramConfig(
        compute_with_storage_grid_size=(2, 1),
        in0_block_w=1,
        out_subblock_h=1,
        out_subblock_w=1,
        per_core_M=1,
        per_core_N=1,
        fuse_batch=False,
        mcast_in0=True,
    )
    result = ttnn.sparse_matmul(
        bench.up(a), bench.up(b), sparsity=bench.rows(chosen), program_config=config
    )
    near_overall(result, (a @ b * chosen.reshape(4, 1, 1))[None, None], 2**-5)


@case("Matmul", "experimental.minimal_matmul")
def _(bench):
    a, b = bench.floats((200, 300)), bench.floats((300, 170))
    near_overall(ttnn.experimental.minimal_matmul(bench.up(a), bench.up(b)), a @ b, 2**-5)


@case("Matmul", "addmm")
def _(bench):
    a, b, c = bench.floats((45, 70)), bench.floats((70, 100)), bench.floats((45, 100))
    near_overall(ttnn.addmm(*map(bench.up, (c, a, b))), c + a @ b, 2**-5)


@case("Matmul", "matmul, transposed")
def _(bench):
    a, b = bench.floats((2, 70, 45)), bench.floats((2, 100, 70))
    result = ttnn.matmul(bench.up(a), bench.up(b), transpose_a=True, transpose_b=True)
    near_overall(result, (b @ a).swapaxes(1, 2), 2**-5)


@case("Normalisation", "rms_norm_post_all_gather")
def _(bench):
    x, weight = bench.floats((1, 1, 64, 256)), bench.floats((1, 256))
    held = bench.up(x)
    result = ttnn.rms_norm_post_all_gather(
        held, ttnn.rms_norm_pre_all_gather(held), epsilon=1e-5, weight=bench.up(weight)
    )
    near_overall(result, x / np.sqrt(np.mean(x * x, -1, keepdims=True) + 1e-5) * weight, 2**-5)


@case("Normalisation", "layer_norm, wide")
def _(bench):
    x, residual = bench.floats((2, 33, 16384))
    result = ttnn.layer_norm(bench.up(x), residual_input_tensor=bench.up(residual), epsilon=1e-5)
    near_overall(result, normalised(x + residual), 2**-4)


@case("Normalisation", "softmax, wide")
def _(bench):
    x = bench.floats((1, 1, 3, 30_000))
    precise = ttnn.WormholeComputeKernelConfig(
        math_fidelity=ttnn.MathFidelity.HiFi4, fp32_dest_acc_en=True
    )
    near(ttnn.softmax(bench.up(x), -1, compute_kernel_config=precise), softmax(x), 2**-4)
