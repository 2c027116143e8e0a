"""The modelled card times of a decoder's steps, which docs/workloads.md quotes."""

import komorebi as km
from sunfleck import workloads

PRODUCTS = [
    (1, 768, 12288, "bfp8_b"),
    (1, 4096, 4096, "bfp8_b"),
    (1, 3072, 768, "bfloat16"),
    (1, 768, 768, "bfloat16"),
    (1, 16384, 64, "bfloat16"),
    (256, 768, 3072, "bfloat16"),
]
HEADS, WIDTH = 12, 768


def main() -> None:
    with km.Session(numerics="fast") as session:

        def matrix(rows: int, columns: int, format: str = "bfloat16") -> workloads.Matrix:
            """Card times do not depend on the values."""
            shape = rows, columns
            return workloads.Matrix(session, session.empty(shape, format, "tile"), shape)

        def show(work: str, microseconds: float, *read: workloads.Matrix) -> None:
            rate = sum(each.tensor.nbytes for each in read) / microseconds / 1000
            print(f"{work:44}{microseconds:7.1f} us" + f"{rate:6.0f} GB/s" * bool(read), flush=True)

        for m, k, n, format in PRODUCTS:
            weights = matrix(k, n, format)
            product = workloads.matmul(matrix(m, k), weights, fidelity="HiFi2")
            show(f"matmul {m} x {k} x {n}, {format}", product.microseconds, weights)

        token = matrix(1, WIDTH)
        for count in 128, 1024, 8192:
            k, v = matrix(count, WIDTH), matrix(count, WIDTH)
            mixed = workloads.attention(token, k, v, heads=HEADS, fidelity="HiFi2")
            show(f"attention of 1 query to {count} keys", mixed.microseconds, k, v)

        cache = workloads.KVCache(session, 2, WIDTH)
        cache.append(token, token)
        show("append of 1 position", cache.append(token, token))


if __name__ == "__main__":
    main()
