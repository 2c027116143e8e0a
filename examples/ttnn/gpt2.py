"""GPT-2 in plain ttnn calls, compared with NumPy token by token. Nothing here names Sunfleck.

pip install huggingface_hub safetensors 'tokenizers<1'
sunfleck run gpt2.py "The capital of France is"
"""

import argparse
import sys
import time
from collections.abc import Callable

import numpy as np
import ttnn

Weights = dict[str, np.ndarray]
MODEL = "distilbert/distilgpt2"
HEAD_WIDTH = 64
TILE = 32
EPSILON = 1e-5


def downloaded() -> tuple[Weights, Callable[[str], list[int]], Callable[[list[int]], str]]:
    """The weights, and the ways from text to tokens and back."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file
    from tokenizers import Tokenizer

    stored = load_file(hf_hub_download(MODEL, "model.safetensors"))
    weights = {
        name.removeprefix("transformer."): array
        for name, array in stored.items()
        if not name.endswith(".attn.bias")  # That is the causal mask.
    }
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    return weights, lambda text: tokenizer.encode(text).ids, tokenizer.decode


def random_weights(count: int, width: int, hidden: int, vocabulary: int) -> Weights:
    """For so many layers."""
    random = np.random.default_rng(0)
    shapes = {"wte.weight": (vocabulary, width), "wpe.weight": (4 * TILE, width)}
    names = [f"h.{number}" for number in range(count)]
    for norm in *(f"{layer}.ln_{side}" for layer in names for side in (1, 2)), "ln_f":
        shapes |= {f"{norm}.weight": (width,), f"{norm}.bias": (width,)}
    for layer in names:
        for name, rows, columns in [
            ("attn.c_attn", width, 3 * width),
            ("attn.c_proj", width, width),
            ("mlp.c_fc", width, hidden),
            ("mlp.c_proj", hidden, width),
        ]:
            shapes |= {
                f"{layer}.{name}.weight": (rows, columns),
                f"{layer}.{name}.bias": (columns,),
            }
    return {
        name: random.normal(float("ln_" in name and "weight" in name), 0.1, shape).astype("f")
        for name, shape in shapes.items()
    }


def made_up() -> tuple[Weights, Callable[[str], list[int]], Callable[[list[int]], str]]:
    """One small layer, whose tokens are bytes."""
    weights = random_weights(1, 2 * HEAD_WIDTH, 2 * HEAD_WIDTH, 256)
    return weights, lambda text: list(text.encode()), lambda tokens: repr(bytes(tokens))


def layers(weights: Weights) -> list[str]:
    return [f"h.{n}" for n in range(sum(name.endswith("ln_1.bias") for name in weights))]


def numpy_logits(weights: Weights, tokens: list[int]) -> np.ndarray:
    def norm(x: np.ndarray, name: str) -> np.ndarray:
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + EPSILON)
        return x * weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def linear(x: np.ndarray, name: str) -> np.ndarray:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    count = len(tokens)
    x = weights["wte.weight"][tokens] + weights["wpe.weight"][:count]
    for layer in layers(weights):
        qkv = linear(norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
        q, k, v = qkv.reshape(count, 3, -1, HEAD_WIDTH).transpose(1, 2, 0, 3)
        scores = np.where(np.tri(count), q @ k.swapaxes(1, 2) * HEAD_WIDTH**-0.5, -np.inf)
        shares = np.exp(scores - scores.max(2, keepdims=True))
        heads = shares / shares.sum(2, keepdims=True) @ v
        x = x + linear(heads.swapaxes(0, 1).reshape(count, -1), f"{layer}.attn.c_proj")
        h = linear(norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc")
        h = h / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (h + 0.044715 * h**3)))
        x = x + linear(h, f"{layer}.mlp.c_proj")
    return weights["wte.weight"] @ norm(x, "ln_f")[-1]


class Gpt2:
    def __init__(self, device: ttnn.MeshDevice, weights: Weights) -> None:
        self.device = device
        self.layers = layers(weights)
        self.tables = [
            self.upload(weights[name], ttnn.bfloat16, ttnn.ROW_MAJOR_LAYOUT)
            for name in ("wte.weight", "wpe.weight")
        ]
        self.weights = {
            name: self.upload(np.atleast_2d(array), ttnn.bfloat16, ttnn.TILE_LAYOUT)
            for name, array in (weights | {"head": weights["wte.weight"].T}).items()
            if not name.startswith(("wte", "wpe"))
        }
        self.precise = ttnn.init_device_compute_kernel_config(
            device.arch(),
            math_fidelity=ttnn.MathFidelity.HiFi4,
            math_approx_mode=False,
            fp32_dest_acc_en=True,
        )

    def upload(self, array: np.ndarray, dtype: ttnn.DataType, layout: ttnn.Layout) -> ttnn.Tensor:
        host = ttnn.Tensor(np.ascontiguousarray(array), dtype, layout=layout)
        return ttnn.to_device(host, self.device)

    def embed(self, numbers: np.ndarray, table: ttnn.Tensor) -> ttnn.Tensor:
        rows = self.upload(numbers[None].astype(np.uint32), ttnn.uint32, ttnn.ROW_MAJOR_LAYOUT)
        return ttnn.embedding(rows, table, layout=ttnn.TILE_LAYOUT)

    def norm(self, x: ttnn.Tensor, name: str) -> ttnn.Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return ttnn.layer_norm(
            x, epsilon=EPSILON, weight=weight, bias=bias, compute_kernel_config=self.precise
        )

    def linear(self, x: ttnn.Tensor, name: str) -> ttnn.Tensor:
        weight, bias = self.weights[f"{name}.weight"], self.weights[f"{name}.bias"]
        return ttnn.linear(x, weight, bias=bias, compute_kernel_config=self.precise)

    def logits(self, tokens: list[int]) -> np.ndarray:
        # Whole tiles of tokens, so that the kernels of one step serve the next.
        padded = np.pad(tokens, (0, -len(tokens) % TILE))
        x = ttnn.add(*map(self.embed, (padded, np.arange(len(padded))), self.tables))
        for layer in self.layers:
            qkv = self.linear(self.norm(x, f"{layer}.ln_1"), f"{layer}.attn.c_attn")
            q, k, v = ttnn.transformer.split_query_key_value_and_split_heads(
                qkv, num_heads=x.shape[-1] // HEAD_WIDTH, transpose_key=False
            )
            heads = ttnn.transformer.scaled_dot_product_attention(
                q, k, v, is_causal=True, compute_kernel_config=self.precise
            )
            joined = ttnn.transformer.concatenate_heads(heads)
            x = ttnn.add(x, self.linear(joined, f"{layer}.attn.c_proj"))
            h = ttnn.gelu(self.linear(self.norm(x, f"{layer}.ln_2"), f"{layer}.mlp.c_fc"))
            x = ttnn.add(x, self.linear(h, f"{layer}.mlp.c_proj"))
        logits = ttnn.matmul(
            self.norm(x, "ln_f"),
            self.weights["head"],
            dtype=ttnn.float32,
            compute_kernel_config=self.precise,
        )
        return ttnn.from_device(logits).to_numpy()[0, len(tokens) - 1]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The capital of France is")
    parser.add_argument("--tokens", type=int, default=5, help="how many to add")
    parser.add_argument("--random", action="store_true", help="small random weights")
    options = parser.parse_args()
    weights, encode, decode = made_up() if options.random else downloaded()
    tokens = encode(options.prompt)
    if not tokens or len(tokens) + options.tokens > len(weights["wpe.weight"]):
        parser.error(f"give a prompt, and {len(weights['wpe.weight'])} tokens at most in all")

    device = ttnn.open_device(device_id=0)
    model = Gpt2(device, weights)
    agrees = True
    for _ in range(options.tokens):
        began = time.perf_counter()
        logits = model.logits(tokens)
        seconds = time.perf_counter() - began
        expected = numpy_logits(weights, tokens)
        tokens.append(int(logits.argmax()))
        agrees &= tokens[-1] == expected.argmax()
        error = np.std(logits - expected) / np.std(expected)
        print(f"{decode(tokens)}    ({seconds:.2f} s of wall time, logits off by {error:.1%})")
    ttnn.close_device(device)
    print("NumPy gives", "the same tokens" if agrees else "other tokens")
    return 0 if agrees else 1


if __name__ == "__main__":
    sys.exit(main())
