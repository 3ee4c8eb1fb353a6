"""Seeded requests whose shape or layout suits the usual kernels badly. Each comes with its products or elements."""

import math
import random
from collections.abc import Callable

from sizes import TYPES, everyday_epilogue, layer_size, log_uniform

Draw = Callable[[random.Random], tuple[str, int]]


def plain_matmul(dice: random.Random, m: int, k: int, n: int, *, transposes_src: float = 0.15) -> tuple[str, int]:
    src = "ba" if dice.random() < transposes_src else "ab"
    tags = f"--stag={src} --wtag={dice.choice(['any', 'ab', 'ba'])} --dtag={dice.choice(['ab'] * 7 + ['ba'])}"
    return f"{tags} {everyday_epilogue(dice, dice.choice(TYPES), '')} {m}x{k}:{k}x{n}", m * k * n


def few_columns(dice: random.Random) -> tuple[str, int]:
    return plain_matmul(dice, layer_size(dice, 32, 50_000, 8), layer_size(dice, 16, 4096, 16), dice.randint(1, 8))


def few_rows(dice: random.Random) -> tuple[str, int]:
    return plain_matmul(dice, dice.randint(1, 8), layer_size(dice, 32, 4096, 64), layer_size(dice, 32, 4096, 64))


def long_k(dice: random.Random) -> tuple[str, int]:
    return plain_matmul(dice, log_uniform(dice, 1, 64), layer_size(dice, 4096, 200_000, 64), log_uniform(dice, 1, 64))


def transposed(dice: random.Random) -> tuple[str, int]:
    m, k, n = (layer_size(dice, 16, 1024, 16) for _ in range(3))
    return plain_matmul(dice, m, k, n, transposes_src=0.8)


def aliasing_strides(dice: random.Random) -> tuple[str, int]:
    m, k, n = log_uniform(dice, 8, 300), 1 << dice.randint(8, 12), 1 << dice.randint(9, 12)
    epilogue = everyday_epilogue(dice, dice.choice(TYPES), "")
    return f"--stag=ab --wtag=ab --dtag=ab {epilogue} {m}x{k}:{k}x{n}", m * k * n


def tiny_batches(dice: random.Random) -> tuple[str, int]:
    batch = layer_size(dice, 16, 8192, 8)
    m, k, n = (log_uniform(dice, 1, 8), log_uniform(dice, 2, 64), log_uniform(dice, 1, 64))
    tags = f"--stag=abc --wtag={dice.choice(['abc', 'acb'])} --dtag=abc --dt={dice.choice(TYPES)}"
    return f"{tags} {batch}x{m}x{k}:{batch}x{k}x{n}", batch * m * k * n


def layer(
    dice: random.Random, layout: str, channels: tuple[int, int, int], sides: dict[str, int], taps: int, stride: int = 1
) -> tuple[str, int]:
    """`channels` are the groups, and the inputs and outputs of each."""
    groups, inputs, outputs = channels
    batch = dice.choice([1, 1, 2, 8, 32])
    padding = dice.choice([taps // 2, taps // 2, 0])
    sizes = f"g{groups}mb{batch}ic{groups * inputs}oc{groups * outputs}"
    products = batch * groups * inputs * outputs
    for axis, side in sides.items():
        sizes += f"i{axis}{(side - 1) * stride + taps - 2 * padding}k{axis}{taps}s{axis}{stride}p{axis}{padding}"
        products *= side * taps
    epilogue = everyday_epilogue(dice, dice.choice(TYPES), "")
    return f"--dir=FWD_I --stag={layout} --dtag={layout} {epilogue} {sizes}", products


def image(dice: random.Random) -> dict[str, int]:
    return dict.fromkeys("hw", dice.choice([7, 14, 20, 28, 32, 56, 64, 112, 128]))


def nchw(dice: random.Random) -> tuple[str, int]:
    channels = (1, layer_size(dice, 3, 256, 8), layer_size(dice, 1, 256, 1))
    return layer(dice, "abx", channels, image(dice), dice.choice([1, 1, 3]))


def small_groups(dice: random.Random) -> tuple[str, int]:
    inputs = dice.choice([1, 2, 4, 4, 8])
    return layer(dice, "axb", (dice.choice([8, 16, 32, 64]), inputs, max(inputs, 2)), image(dice), 3)


def few_inputs(dice: random.Random) -> tuple[str, int]:
    channels = (1, dice.choice([1, 2, 3, 3]), layer_size(dice, 6, 128, 8))
    return layer(dice, "axb", channels, image(dice), dice.choice([3, 3, 5, 7]), dice.choice([1, 2]))


def large_windows(dice: random.Random) -> tuple[str, int]:
    return layer(dice, "axb", (layer_size(dice, 32, 512, 32), 1, 1), image(dice), dice.choice([9, 13, 21, 27, 31]))


def one_pixel(dice: random.Random) -> tuple[str, int]:
    inputs, outputs, side = layer_size(dice, 16, 512, 16), layer_size(dice, 16, 512, 16), dice.choice([3, 4, 5, 7])
    batch = dice.choice([8, 16, 32, 64])
    case = f"--dir=FWD_I --stag=axb --dtag=axb --dt={dice.choice(TYPES)} mb{batch}ic{inputs}ih{side}oc{outputs}kh{side}"
    return case, batch * inputs * outputs * side * side


def other_ranks(dice: random.Random) -> tuple[str, int]:
    sides = dice.choice([{"w": log_uniform(dice, 50, 20_000)}, dict.fromkeys("dhw", dice.choice([4, 8, 16, 32]))])
    channels = (1, layer_size(dice, 1, 256, 8), layer_size(dice, 8, 256, 8))
    return layer(dice, dice.choice(["axb", "axb", "abx"]), channels, sides, dice.choice([1, 3, 3, 5]))


def reorder(dice: random.Random) -> tuple[str, int]:
    types = dice.choice(["f32:f32", "f32:f32", "bf16:bf16", "u8:u8", "f32:bf16", "u8:f32", "f32:u8"]).split(":")
    side = dice.choice([7, 14, 28, 56, 112, 224])
    sizes, tags = dice.choice(
        [
            ([dice.choice([1, 2, 8]), dice.choice([3, 4, 24, 64, 256]), side, side], ["abx", "axb", "aBx16b", "aBx8b"]),
            ([layer_size(dice, 2, 4096, 1), layer_size(dice, 2, 4096, 1)], ["ab", "ba"]),
            ([*(16 * dice.randint(1, 32) for _ in "ab"), 3, 3], ["abcd", "acdb", "cdba", "ABcd16b16a"]),
            ([dice.choice([1, 4]), layer_size(dice, 16, 512, 16), 12, 64], ["abcd", "acbd", "acdb"]),
        ]
    )
    source, target = dice.sample(tags, 2)
    case = f"--sdt={types[0]} --ddt={types[1]} --stag={source} --dtag={target} {'x'.join(map(str, sizes))}"
    # An element takes about as long as this many products.
    return case, 32 * math.prod(sizes)


KINDS: dict[str, list[Draw]] = {
    "matmul": [few_columns, few_rows, long_k, transposed, aliasing_strides, tiny_batches],
    "conv": [nchw, nchw, small_groups, few_inputs, large_windows, one_pixel, other_ranks],
    "reorder": [reorder],
}
