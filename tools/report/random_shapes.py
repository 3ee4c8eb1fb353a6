"""Seeded requests of realistic sizes, as batch files: the neighbours that no tuning has seen."""

import argparse
import random

from awkward_shapes import KINDS, Draw
from sizes import TYPES, everyday_epilogue, layer_size

LEAST_PRODUCTS = 200_000
MOST_PRODUCTS = 600_000_000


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


USUAL: dict[str, Draw] = {"matmul": matmul, "conv": convolution}


def batch_file(driver: str, count: int, seed: int) -> str:
    """Half of the matmuls and convolutions are of the usual kinds. Each case is named after its kind."""
    dice = random.Random(f"{driver} {seed}")
    lines = [f"--{driver}"]
    while len(lines) <= count:
        draw = USUAL[driver] if driver in USUAL and dice.random() < 0.5 else dice.choice(KINDS[driver])
        case, products = draw(dice)
        while not LEAST_PRODUCTS <= products <= MOST_PRODUCTS:
            case, products = draw(dice)
        lines.append(f'--reset {case}n"{draw.__name__}"')
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("driver", choices=list(KINDS))
    parser.add_argument("count", type=int)
    parser.add_argument("seed", type=int)
    arguments = parser.parse_args()
    print(batch_file(arguments.driver, arguments.count, arguments.seed), end="")
