"""Races attention against PyTorch's, in one process. Each line ends in both times, in milliseconds, ours first."""

import argparse
import ctypes
import itertools
import math
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

HEADS = 12
TYPES = {"f32": torch.float32, "bf16": torch.bfloat16}
Work = Callable[[], object]


def best_milliseconds(contenders: list[Work]) -> list[float]:
    """They take turns, so that noise hits all alike."""
    best = [math.inf] * len(contenders)
    end = time.perf_counter() + 0.5
    rounds = 0
    while rounds < 2 or time.perf_counter() < end:
        rounds += 1
        for number, work in enumerate(contenders):
            for _ in range(2):
                start = time.perf_counter()
                work()
                best[number] = min(best[number], (time.perf_counter() - start) * 1e3)
    return best


def race(
    library: ctypes.CDLL,
    title: str,
    theirs: Callable[..., torch.Tensor],
    case: tuple[str, int, int],
    window: int,
    cap: float = 0,
) -> None:
    kind, length, size = case
    inputs = [torch.randn(1, HEADS, length, size, dtype=TYPES[kind]) for _ in range(3)]
    dst = torch.empty_like(inputs[0])
    pointers = (ctypes.c_void_p * 4)(*(tensor.data_ptr() for tensor in [*inputs, dst]))
    sizes = (ctypes.c_int64 * 4)(*dst.shape)
    peer = ctypes.c_void_p(library.make_peer(pointers, sizes, kind == "bf16", window, ctypes.c_float(cap)))
    library.run_peer(peer)
    tolerance = 1e-5 if kind == "f32" else 2e-2
    torch.testing.assert_close(dst, theirs(*inputs), atol=tolerance, rtol=tolerance)
    times = best_milliseconds([partial(library.run_peer, peer), partial(theirs, *inputs)])
    library.free_peer(peer)
    print(title, *case, *(f"{each:.4f}" for each in times), flush=True)


def capped_window(length: int, window: int, cap: float) -> Callable[..., torch.Tensor]:
    blocks = create_block_mask(lambda b, h, q, k: (k <= q) & (k > q - window), None, None, length, length, "cpu")
    compiled = torch.compile(flex_attention, dynamic=False)
    return partial(compiled, score_mod=lambda score, *_: cap * torch.tanh(score / cap), block_mask=blocks)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path)
    peers = ctypes.CDLL(str(parser.parse_args().build / "lib" / "libepifuse_attention_peer.so"))
    peers.make_peer.restype = ctypes.c_void_p
    torch.manual_seed(0)
    print("version", torch.__version__)
    with torch.no_grad():
        for each in itertools.product(TYPES, (128, 512, 2048, 4096), (64, 128)):
            race(peers, "full", scaled_dot_product_attention, each, 0)
            race(peers, "causal", partial(scaled_dot_product_attention, is_causal=True), each, each[1])
        for each in itertools.product(TYPES, (2048,), (64, 128)):
            race(peers, "capped_window", capped_window(each[1], 512, 50), each, 512, 50)
