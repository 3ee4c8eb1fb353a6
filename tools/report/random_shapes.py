"""Seeded matmuls and convolutions of realistic sizes, as batch files: the neighbours that no tuning has seen."""

import argparse
import math
import random

TYPES = ["f32", "f32", "bf16", "u8:s8:u8"]
LEAST_PRODUCTS = 200_000
MOST_PRODUCTS = 600_000_000


def log_uniform(dice: random.Random, low: int, high: int) -> int:
    return round(math.exp(dice.uniform(math.log(low), math.log(high))))


def layer_size(dice: random.Random, low: int, high: int, multiple: int) -> int:
    """Designers mostly choose powers of two and round numbers, but not always."""
    size = log_uniform(dice, low, high)
    power_of_two = 1 << round(math.log2(size))
    return dice.choice([power_of_two, -(-size // multiple) * multiple, size])


def everyday_epilogue(dice: random.Random, types: str, residual: str) -> str:
    post_ops = dice.choice(["", "relu", "gelu_erf", "swish:1", "sum+relu", residual])
    scales = " --attr-scales=src:common:0.25+wei:per_oc+dst:common:2" if types.startswith("u8") else ""
    return f"--dt={types} --attr-post-ops={post_ops}{scales}"


def matmul(dice: random.Random) -> tuple[str, int]:
    m, k, n = layer_size(dice, 1, 2048, 8), layer_size(dice, 32, 4096, 64), layer_size(dice, 16, 4096, 64)
    types = dice.choice(TYPES)
    if dice.random() < 0.15:
        batch = dice.choice([4, 8, 12, 16, 32])
        tags = f"--stag=abc --wtag={dice.choice(['abc', 'acb'])} --dtag=abc"
        epilogue = everyday_epilogue(dice, types, "add:f32:6:abc")
        return f"{tags} {epilogue} {batch}x{m}x{k}:{batch}x{k}x{n}", batch * m * k * n
    tags = f"--stag=ab --wtag={dice.choice(['any', 'any', 'ab', 'ba'])} --dtag=ab"
    if dice.random() < 0.15:
        # Views of wider matrices, whose rows fall into the same sets of the caches.
        wide_k, wide_n = 1 << k.bit_length(), 1 << n.bit_length()
        tags = f"--strides={wide_k}x1:{dice.choice([f'{wide_n}x1', f'1x{wide_k}'])}:{wide_n}x1"
    bias = dice.choice(["", " --bia-dt=f32 --bia_mask=2"])
    return f"{tags}{bias} {everyday_epilogue(dice, types, 'add:f32:3:ab')} {m}x{k}:{k}x{n}", m * k * n


def convolution(dice: random.Random) -> tuple[str, int]:
    batch = dice.choice([1, 1, 1, 2, 4, 8])
    side = dice.choice([7, 8, 10, 13, 14, 16, 17, 20, 26, 28, 32, 35, 40, 56, 64, 80, 112, 128])
    inputs, outputs = layer_size(dice, 16, 1024, 16), layer_size(dice, 16, 1024, 16)
    taps, stride, groups = dice.choice([1, 1, 3, 3, 3, 5]), dice.choice([1, 1, 1, 2]), 1
    kind = dice.choices(["dense", "depthwise", "grouped", "stem"], [70, 17, 8, 5])[0]
    if kind == "depthwise":
        taps, groups, outputs = dice.choice([3, 3, 5, 7]), inputs, inputs
    elif kind == "grouped":
        taps, groups = 3, dice.choice([2, 4, 8, 32])
        inputs = outputs = groups * dice.choice([8, 16, 24, 32, 64])
    elif kind == "stem":
        taps, inputs, outputs, side = dice.choice([3, 7]), 3, dice.choice([16, 32, 64]), max(side, 56)
    spacing = 2 if taps == 3 and dice.random() < 0.1 else 1
    layout = dice.choice(["axb"] * 6 + ["abx", "aBx16b"])
    tags = f"--stag={layout} --wtag={dice.choice(['any'] * 4 + ['abx'])} --dtag={layout}"
    epilogue = everyday_epilogue(dice, dice.choice(TYPES), f"add:f32:per_tensor:{layout}")
    sizes = (
        f"g{groups}mb{batch}ic{inputs}ih{side * stride}oc{outputs}oh{side}"
        f"kh{taps}sh{stride}dh{spacing - 1}ph{taps // 2 * spacing}"
    )
    products = batch * side * side * taps * taps * inputs * outputs // groups
    return f"--dir=FWD_I --bia-dt=f32 {tags} {epilogue} {sizes}", products


def batch_file(driver: str, count: int, seed: int) -> str:
    dice = random.Random(f"{driver} {seed}")
    lines = [f"--{driver}"]
    while len(lines) <= count:
        case, products = matmul(dice) if driver == "matmul" else convolution(dice)
        if LEAST_PRODUCTS <= products <= MOST_PRODUCTS:
            lines.append(f"--reset {case}")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", choices=["matmul", "conv"])
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    arguments = parser.parse_args()
    print(batch_file(arguments.driver, arguments.count, arguments.seed), end="")
