"""What the generators of random requests share."""

import math
import random

TYPES = ["f32", "f32", "bf16", "u8:s8:u8"]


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
