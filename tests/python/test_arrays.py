"""The calls on arrays. These need no PyTorch."""

import subprocess
import sys
import threading
from importlib import resources

import numpy as np
import pytest

import epifuse as ef

dice = np.random.default_rng(0)


def noise(*sizes):
    return dice.standard_normal(sizes, dtype=np.float32)


def assert_near(got, wanted, share=1e-5):
    assert got.shape == wanted.shape
    np.testing.assert_allclose(got, wanted, rtol=0, atol=share * np.abs(wanted).max())


def softmax(x):
    powers = np.exp(x - x.max(-1, keepdims=True))
    return powers / powers.sum(-1, keepdims=True)


def test_the_package_is_typed_and_leaves_pytorch_alone():
    assert resources.files(ef).joinpath("py.typed").is_file()
    subprocess.run([sys.executable, "-c", "import epifuse, sys; assert 'torch' not in sys.modules"], check=True)


def test_an_epilogue_takes_arrays_on_either_side():
    a, b, bias, rows = noise(2, 9, 20), noise(20, 35), noise(35), noise(9, 1)
    got = ef.matmul(a, b, epilogue=lambda acc: rows * ef.relu(acc + bias) - 1 / (2 + abs(acc)))
    assert_near(got, rows * np.maximum(a @ b + bias, 0) - 1 / (2 + np.abs(a @ b)))


def test_masks_indices_and_rows():
    a, b, keep = noise(6, 5), noise(5, 7), dice.random((6, 7)) < 0.5
    got = ef.matmul(a, b, epilogue=lambda acc: ef.softmax(ef.where(keep | (ef.index(1) == 0), acc, -np.inf)))
    assert_near(got, softmax(np.where(keep | (np.arange(7) == 0), a @ b, -np.inf)))


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (ef.exp, np.exp),
        (ef.tanh, np.tanh),
        (ef.sin, np.sin),
        (ef.cos, np.cos),
        (ef.rint, np.rint),
        (lambda x: ef.log(abs(x)), lambda x: np.log(abs(x))),
        (lambda x: abs(x) ** 1.7, lambda x: abs(x) ** 1.7),
        (lambda x: x - ef.row_min(x) * ef.row_sum(x), lambda x: x - x.min(1, keepdims=True) * x.sum(1, keepdims=True)),
        (lambda x: ef.rms_norm(x, 0.5), lambda x: x / np.sqrt((x * x).mean(1, keepdims=True) + 0.5)),
        (lambda x: ef.rotate_half(x, 4), lambda x: np.hstack([-x[:, 4:], x[:, :4]])),
    ],
)
def test_functions(ours, theirs):
    x = noise(5, 8)
    assert_near(ef.matmul(x, np.eye(8, dtype=np.float32), epilogue=ours), theirs(x), 1e-4)


def test_zeros_of_either_sign_are_different_constants():
    ones = np.ones((1, 1), np.float32)
    assert [ef.matmul(ones, ones, epilogue=lambda acc, z=zero: acc / z).item() for zero in (0.0, -0.0)] == [
        np.inf,
        -np.inf,
    ]


def test_views_are_read_and_written_where_they_lie():
    a, b, whole = noise(20, 12).T[::2], noise(20, 9), noise(6, 20)
    before = whole.copy()
    out = whole[:, 1:19:2]
    assert ef.matmul(a, b, epilogue=lambda acc: acc + out, out=out) is out
    before[:, 1:19:2] += a @ b
    assert_near(whole, before)


def test_an_array_that_starts_within_an_element():
    a = noise(3, 4)
    shifted = np.frombuffer(b"x" + a.tobytes(), np.float32, offset=1).reshape(3, 4)
    assert_near(ef.matmul(shifted, shifted.T), a @ a.T)


def test_other_types():
    a, b = dice.integers(0, 255, (4, 50), dtype=np.uint8), dice.integers(-128, 127, (50, 3), dtype=np.int8)
    np.testing.assert_array_equal(ef.matmul(a, ef.pack(b), out=np.empty((4, 3), np.int32)), a.astype(int) @ b)
    half = noise(4, 4).astype(np.float16)
    assert_near(ef.matmul(half, half, out=np.empty_like(half)), half @ half, 2e-3)


@pytest.mark.parametrize("columns", [1, 35])
def test_packed_weights_serve_any_rank(columns):
    gate, up = noise(64, columns), noise(64, columns)
    packed = ef.pack(gate), ef.pack(up)
    for a in (noise(1, 64), noise(2, 3, 40, 64)):
        assert_near(ef.matmul(a, packed[0]), a @ gate)
        assert_near(ef.gated_matmul(a, *packed, epilogue=lambda x, y: x * y), (a @ gate) * (a @ up))


@pytest.mark.parametrize(("bits", "group"), [(8, None), (8, 32), (4, 32)])
def test_quantized_weights_round_to_the_nearest_code(bits, group):
    a, b = noise(2, 5, 64), noise(40, 64).T
    b[:, 3] = 0
    groups = b.reshape(-1, group or 64, 40)
    scales = np.maximum(np.abs(groups).max(1, keepdims=True) / np.float32(2 ** (bits - 1) - 1), 1e-30)
    rounded = (np.rint(groups / scales) * scales).reshape(64, 40)
    assert_near(ef.matmul(a, ef.quantize(b, bits, group=group, quantize_input=False)), a @ rounded)
    assert_near(ef.matmul(a, ef.quantize(b, bits, group=group)), a @ rounded, 2e-2)


def test_gguf():
    codes, scales, a = (
        dice.integers(-127, 127, (6, 2, 32), dtype=np.int8),
        noise(6, 2, 1).astype(np.float16),
        noise(3, 64),
    )
    blocks = np.concatenate([scales.view(np.int8), codes], axis=2).tobytes()
    weights = ef.from_gguf(blocks, (64, 6), "Q8_0", quantize_input=False)
    assert_near(ef.matmul(a, weights), a @ (codes * scales.astype(np.float32)).reshape(6, 64).T)


def in_words(codes, order=range(8)):
    """Along the last axis."""
    nibbles = codes.reshape(*codes.shape[:-1], -1, 8)[..., list(order)].astype(np.uint32)
    return np.ascontiguousarray((nibbles << 4 * np.arange(8, dtype=np.uint32)).sum(-1, dtype=np.uint32))


def test_gptq_and_awq():
    codes, zeros, scales, a = dice.integers(0, 16, (64, 8)), dice.integers(0, 16, (2, 8)), noise(2, 8), noise(3, 64)
    groups = dice.permutation(np.arange(64, dtype=np.int32) // 32)
    words = in_words(codes.T).T.copy()
    gptq = ef.from_gptq(words, in_words(zeros), scales, (64, 8), g_idx=groups, group=32, v2=True, quantize_input=False)
    assert_near(ef.matmul(a, gptq), a @ ((codes - zeros[groups]) * scales[groups]))
    order, groups = (0, 2, 4, 6, 1, 3, 5, 7), np.arange(64) // 32
    awq = ef.from_awq(in_words(codes, order), in_words(zeros, order), scales, (64, 8), group=32, quantize_input=False)
    assert_near(ef.matmul(a, awq), a @ ((codes - zeros[groups]) * scales[groups]))


def test_convolution():
    x, weights, bias = noise(2, 32, 20, 20), noise(48, 32, 3, 3), noise(48, 1, 1)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(x, [(0,), (0,), (1,), (1,)]), (3, 3), (2, 3))
    wanted = np.einsum("ncyxij,ocij->noyx", windows, weights) + bias
    direct, prepared = ef.pack_convolution(weights), ef.pack_convolution(weights, image=(20, 20))
    assert prepared.nbytes > 2 * direct.nbytes
    for given in (weights, direct, prepared):
        assert_near(ef.convolution(x, given, padding=1, epilogue=lambda acc: acc + bias), wanted)


def test_transposed_convolution_in_groups():
    x, weights = noise(1, 4, 5), noise(4, 3, 2)
    wanted = np.einsum("gci,gcok->goik", x.reshape(2, 2, 5), weights.reshape(2, 2, 3, 2)).reshape(1, 6, 10)
    for given in (weights, ef.pack_convolution(weights, groups=2, transposed=True)):
        assert_near(ef.convolution(x, given, stride=2, groups=2, transposed=True), wanted)


def test_attention():
    queries, keys, values, bias = noise(2, 4, 9, 16), noise(2, 2, 9, 16), noise(2, 2, 9, 5), noise(4, 1, 9)
    scores = queries @ keys.repeat(2, 1).swapaxes(2, 3) / 4 + bias
    wanted = softmax(np.where(np.tri(9), scores, -np.inf)) @ values.repeat(2, 1)
    assert_near(ef.attention(queries, keys, values, causal=True, scores=lambda score: score + bias), wanted)


SQUARE = noise(4, 4)


@pytest.mark.parametrize(
    ("call", "kind", "text"),
    [
        (lambda: ef.matmul(SQUARE, noise(5, 4)), ef.Error, "4x4.*5x4"),
        (lambda: ef.matmul(SQUARE, SQUARE, epilogue=lambda acc: acc + noise(3)), ef.Error, "does not broadcast"),
        (lambda: ef.matmul(SQUARE, SQUARE, out=SQUARE), ef.Error, "overlaps"),
        (lambda: ef.matmul(SQUARE, SQUARE, out=noise(4, 5)), ef.Error, r"out has the sizes \(4, 5\)"),
        (lambda: ef.matmul(SQUARE, SQUARE[::-1]), ef.Error, "negative stride"),
        (lambda: ef.matmul(SQUARE, np.eye(4)), ef.Error, "b has elements of float64"),
        (lambda: ef.matmul(SQUARE, SQUARE[0]), ef.Error, "two axes or more"),
        (lambda: ef.matmul([[1.0]], SQUARE), TypeError, "a must be an array"),
        (lambda: ef.matmul(SQUARE, SQUARE, out=np.broadcast_to(noise(4, 4), (4, 4))), TypeError, "writable"),
        (lambda: ef.matmul(SQUARE, SQUARE, epilogue=lambda acc: max(acc, 0)), TypeError, "epifuse.where"),
        (lambda: ef.matmul(SQUARE, SQUARE, epilogue=lambda acc: None), TypeError, "returned None"),
        (lambda: ef.matmul(SQUARE, SQUARE, out=SQUARE > 0), ef.Error, "elements of bool"),
        (
            lambda: ef.convolution(noise(1, 2, 5), ef.pack_convolution(noise(2, 2, 3)), transposed=True),
            ef.Error,
            "packed with False",
        ),
        (lambda: ef.quantize(SQUARE, 4, group=3), ef.Error, "does not divide K = 4"),
        (lambda: ef.from_gguf(bytes(5), (32, 1), "q4_0"), ef.Error, "18"),
        (lambda: ef.convolution(noise(1, 2, 2), noise(1, 2, 3)), ef.Error, "does not fit"),
    ],
)
def test_refusals(call, kind, text):
    with pytest.raises(kind, match=text):
        call()


def test_another_thread_runs_during_a_call():
    # With so long a turn, the other thread runs only if a call gives the interpreter up.
    a, out, started, ran = noise(512, 512), noise(512, 512), threading.Event(), threading.Event()
    other = threading.Thread(target=lambda: started.wait() and ran.set())
    usual = sys.getswitchinterval()
    ef.matmul(a, a, out=out)
    other.start()
    sys.setswitchinterval(1000)
    try:
        started.set()
        for _ in range(1000):
            if not ran.is_set():
                ef.matmul(a, a, out=out)
        assert ran.is_set()
    finally:
        sys.setswitchinterval(usual)
        other.join()
