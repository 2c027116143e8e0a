"""What `matmul` does alike on the host, the Atlas A2 and the Blackhole."""

import pickle

import numpy as np
import pytest
from numpy.lib.stride_tricks import as_strided

import komorebi as km
import sunfleck
from sunfleck import matmul
from support import python

ARCHES = ["host", "atlas_a2", "blackhole"]
F = np.ones((3, 3), np.float32)


@pytest.mark.parametrize(
    ("kind", "message", "a", "b", "keywords"),
    [
        (ValueError, r"\(3, 3\) by \(2, 3\).*3 columns.*2 rows", F, F[:2], {}),
        (ValueError, "at least one dimension", F, np.float32(1), {}),
        (ValueError, "leading dimensions", np.stack([F] * 2), np.stack([F] * 4), {}),
        (ValueError, "9 dimensions", F.reshape(*[1] * 7, 3, 3), F, {}),
        (ValueError, "no side may exceed", np.broadcast_to(F[0], (2**31, 3)), F, {}),
        (TypeError, "a is float64.*convert", F.astype(float), F, {}),
        (TypeError, "b is object", F, None, {}),
        (TypeError, "a is float32 and b is float16", F, F.astype(np.float16), {}),
        (TypeError, "a is int32", F.astype(np.int32), F.astype(np.int32), {}),
        (ValueError, r"out has shape \(2, 3\)", F, F, {"out": F[:2].copy()}),
        (TypeError, "out must be float32", F, F, {"out": F.astype(np.int32)}),
        (TypeError, "out is float64", F, F, {"out": F.astype(float)}),
        (TypeError, "out must be a NumPy", F, F, {"out": []}),
        (ValueError, "read-only", F, F, {"out": np.broadcast_to(F, (3, 3))}),
        (ValueError, "one place", F, F, {"out": as_strided(F.copy(), strides=(4, 4))}),
        (ValueError, r"bias has shape \(2,\), but needs \(3,\)", F, F, {"bias": [1, 2]}),
        (TypeError, "real numbers", F, F, {"bias": "big"}),
        (ValueError, r"scale has shape \(3, 3\)", F, F, {"scale": F}),
        (ValueError, "must rise", F, np.stack([F] * 2), {"group_list": [4, 3]}),
        (TypeError, "whole numbers", F, F, {"group_list": [1.0]}),
        (ValueError, "threads must be from 1", F, F, {"threads": 0}),
        (TypeError, "threads must be a whole", F, F, {"threads": 1.5}),
    ],
)
def test_a_mistake_gets_the_same_error_on_every_machine(kind, message, a, b, keywords):
    errors = set()
    for arch in ARCHES:
        with pytest.raises(kind, match=message) as caught:
            matmul(a, b, arch=arch, **keywords)
        errors.add((caught.type, str(caught.value)))
    assert len(errors) == 1


def test_a_wrong_dtype_is_a_value_error_too_and_errors_survive_a_pickle():
    with pytest.raises(ValueError) as dtype:
        matmul(F, F.astype(np.int8))
    with pytest.raises(sunfleck.DoesNotFit) as room:
        matmul(F, F, arch="atlas_a2", l1_tile=(1024, 1024, 1024))
    for caught in dtype, room:
        assert type(pickle.loads(pickle.dumps(caught.value))) is caught.type


def test_only_a_lack_of_room_is_does_not_fit():
    long = np.ones((1, 9000), np.float16)
    with pytest.raises(sunfleck.DoesNotFit, match="half of L1"):
        matmul(long, long.T, arch="atlas_a2", policy="full_load_a")
    with pytest.raises(ValueError, match="no policy") as caught:
        matmul(F, F, arch="atlas_a2", policy="take a smaller one")
    assert caught.type is ValueError


@pytest.mark.parametrize("arch", ARCHES)
def test_matmul_takes_the_thread_counts_that_a_session_does(arch, monkeypatch):
    assert (matmul(F, F, arch=arch, threads=4096) == 3).all()
    monkeypatch.setenv("SUNFLECK_THREADS", "2000")
    assert (matmul(F, F, arch=arch) == 3).all()
    with pytest.raises(ValueError, match="1 to 4096"):
        matmul(F, F, arch=arch, threads=4097)
    monkeypatch.setenv("SUNFLECK_THREADS", "4097")
    with pytest.raises(ValueError) as of_session:
        km.Session()
    with pytest.raises(ValueError) as of_matmul:
        matmul(F, F, arch=arch)
    assert str(of_matmul.value) == str(of_session.value)


@pytest.mark.parametrize("arch", ARCHES[1:])
def test_rules_reach_both_machines(arch, monkeypatch):
    monkeypatch.setenv("SUNFLECK_RULES", "rase=off")
    with pytest.raises(ValueError, match=r"rase.*race"):
        matmul(F, F, arch=arch)
    with pytest.raises(ValueError, match="internal-error"):
        matmul(F, F, arch=arch, rules="internal-error=off")
    assert (matmul(F, F, arch=arch, rules={"race": "warn"}) == 3).all()


@pytest.mark.parametrize("arch", ARCHES[1:])
def test_the_wall_limit_reaches_both_machines_in_a_script_without_komorebi(arch, tmp_path):
    options = {"arch": arch}
    script = tmp_path / "long.py"
    script.write_text(
        "import numpy, sunfleck\n"
        "a = numpy.ones((2048, 2048), numpy.float32)\n"
        f"try: sunfleck.matmul(a, a, wall_limit=1e-6, **{options})\n"
        "except Exception as error: print(type(error).__name__)\n"
    )
    assert python(script).stdout == "WallLimitExceeded\n"
    with pytest.raises(ValueError, match="wall_limit is '-1"):
        matmul(F, F, arch=arch, wall_limit=-1)


def any_view(rng, values):
    """The same values, with other strides."""
    steps = tuple(slice(None, None, step) for step in rng.choice([1, 1, -1, 2], values.ndim))
    shape = [extent * abs(each.step) for extent, each in zip(values.shape, steps, strict=True)]
    view = np.zeros(shape, values.dtype, order=rng.choice(["C", "F"]))[steps]
    view[...] = values
    return view


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_the_blackhole_takes_any_strides_vectors_and_a_single_bias(dtype):
    rng = np.random.default_rng(0)
    for _ in range(12):
        m, k, n = rng.choice([1, 5, 32, 64, 70], 3)
        a = rng.integers(-9, 9, (m, k) if m > 1 else k)
        b = rng.integers(-9, 9, (k, n) if n > 1 or m == 1 else k)
        bias = rng.integers(-99, 99, rng.choice([1, n])).astype(np.float32)
        out = any_view(rng, np.zeros((a @ b).shape, np.float32))
        left, right = (any_view(rng, x.astype(dtype)) for x in (a, b))
        matmul(left, right, arch="blackhole", bias=any_view(rng, bias), out=out)
        np.testing.assert_array_equal(out, a @ b + bias)


@pytest.mark.parametrize("k", [64, 0])
def test_on_the_blackhole_out_may_overlap_the_inputs(k):
    original = np.random.default_rng(1).integers(-9, 9, (64, 64)).astype(np.float32)
    x = original.copy()
    matmul(x[:, :k], x[:k], arch="blackhole", bias=x[:, 5], out=x)
    np.testing.assert_array_equal(x, original[:, :k] @ original[:k] + original[:, 5])


@pytest.mark.parametrize(
    ("kind", "message", "arch", "a", "keywords"),
    [
        (TypeError, "a is int8", "blackhole", F.astype(np.int8), {}),
        (ValueError, "no batches", "blackhole", np.stack([F] * 2), {}),
        (TypeError, "no scale=", "blackhole", F, {"scale": 2}),
        (TypeError, "no per_token_scale=", "blackhole", F, {"per_token_scale": 2}),
        (TypeError, "no policy=; it takes fidelity", "blackhole", F, {"policy": "preload"}),
        (TypeError, "no ascend_chip=", "blackhole", F, {"ascend_chip": "910B3"}),
        (TypeError, "did you mean fidelity=", "blackhole", F, {"fidelty": "LoFi"}),
        (ValueError, "LoFi, HiFi2", "blackhole", F[:0, :0], {"fidelity": "HiFi5"}),
        (ValueError, "bfp8_b", "blackhole", F, {"format": "uint8"}),
        (TypeError, "no numerics=", "atlas_a2", F, {"numerics": "fast"}),
        (TypeError, "no wall_limit=", "host", F, {"wall_limit": 1}),
    ],
)
def test_what_a_machine_cannot_honour_is_refused_by_name(kind, message, arch, a, keywords):
    with pytest.raises(kind, match=message):
        matmul(a, a, arch=arch, **keywords)


def test_the_blackhole_refuses_groups():
    with pytest.raises(TypeError, match="no group_list="):
        matmul(F, F[None], arch="blackhole", group_list=[3])


def test_only_the_blackhole_takes_an_unaligned_output():
    out = np.zeros(37, np.uint8)[1:].view(np.float32).reshape(3, 3)
    for arch in ("host", "atlas_a2"):
        with pytest.raises(ValueError, match="not aligned"):
            sunfleck.matmul(F, F, arch=arch, out=out)
    assert sunfleck.time_matmul(F, F, arch="blackhole", out=out).output is out
    assert (out == 3).all()


def test_the_atlas_takes_every_setting_of_the_table_that_is_for_it(tmp_path):
    report = sunfleck.time_matmul(F, F, ascend_chip="910B4", cache=tmp_path)
    assert "910B4" in str(report)
    assert any(tmp_path.iterdir())
    with pytest.raises(Exception, match="/no/such/compiler"):
        sunfleck.time_matmul(F, F, cxx="/no/such/compiler")
    with pytest.raises(TypeError, match="horizon"):
        sunfleck.time_matmul(F, F, horizon=8)
