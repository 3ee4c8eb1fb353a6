"""Seeded graphs with broadcasts, views, mutation and type promotion, against eager. A failure prints the source."""

import os
import random

import pytest
import torch
from torch.nn import functional

from comparison import assert_same, compiled

SEEDS = int(os.environ.get("EPIFUSE_RANDOM_GRAPHS", "40"))
SIZES = (1, 3, 4, 8, 17)
# All are continuous, so that a last bit cannot become a large difference. Conditions read only the exact inputs.
UNARY = [
    *(
        f"F.{name}({{x}})"
        for name in (
            "relu",
            "gelu",
            "silu",
            "mish",
            "softplus",
            "elu",
            "hardswish",
            "hardsigmoid",
            "leaky_relu",
            "relu6",
            "tanh",
        )
    ),
    *("-{x}", "{x}.abs().add(1).log()", "{x}.sigmoid().exp()", "({x} * {x} + 1).rsqrt()", "{x}.erf()", "1 - {x}"),
    *(
        "{x}.clamp(min=-0.5)",
        "{x}.tanh() ** 3",
        "{x} / {x}.shape[-1]",
        "{x}.sin()",
        "{x}.cumsum(0)",
        "{x}.double().cos().float()",
    ),
    *("{x}.softmax(-1)", "{x}.softmax(0)", "{x}.log_softmax(-1)", "F.layer_norm({x}, {x}.shape[-1:], eps=0.1)"),
    *(
        "F.rms_norm({x}, {x}.shape[-1:], eps=0.1)",
        "{x}.mean(-1, keepdim=True)",
        "{x} - {x}.amax(-1, keepdim=True)",
        "{x}.sum(0)",
    ),
]
VIEWS = [
    *(
        "{x}.transpose(0, -1)",
        "{x}.flatten(1)",
        "{x}.reshape(-1, {x}.shape[-1])",
        "{x}[..., 1:]",
        "{x}[::2]",
        "{x}[-1]",
        "{x}[None]",
    ),
    *(
        "{x}.chunk(2, -1)[-1]",
        "{x}.contiguous()",
        "{x}.clone()",
        "{x}[:, None].expand(-1, 3, *{x}.shape[1:])",
        "torch.cat([{x}, {x}], -1)",
    ),
]
BINARY = [
    *("{x} + {y}", "{x} * {y}", "torch.sub({y}, {x}, alpha=2)", "{x} / ({y} * {y} + 1)", "torch.maximum({x}, {y})"),
    *(
        "torch.where({exact} > 0, {x}, {y})",
        "{x}.masked_fill(({exact} < 1) & ~({exact} == 0), 2)",
        "torch.addcmul({x}, {x}, {y})",
    ),
]
MUTATIONS = ["{x}.mul_(0.5)", "{x}.relu_()", "{x}[..., :1].add_(1)", "{x}.sub_({y})"]


class RandomGraph:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.tensors = {}
        self.lines = []
        self.values = [self.new_input([self.dice.choice(SIZES) for _ in range(self.dice.randint(2, 4))])]
        while len(self.lines) < 10:
            self.add_line()

    def new_input(self, sizes, dtype=torch.float32, *, parameter=False):
        name = f"t{len(self.tensors)}"
        # Halves, so that narrow types hold them exactly.
        tensor = (torch.randint(-4, 5, sizes) / 2).to(dtype)
        if len(sizes) > 1 and self.dice.random() < 0.3:
            tensor = tensor.transpose(0, -1).contiguous().transpose(0, -1)
        self.tensors[name] = torch.nn.Parameter(tensor / 2) if parameter else tensor
        return name

    def operand(self, sizes, dtype):
        sizes = [size if self.dice.random() < 0.6 else 1 for size in sizes]
        return self.new_input(sizes[self.dice.randint(0, len(sizes)) :], dtype)

    def product(self, sizes):
        width, is_parameter = self.dice.choice(SIZES), self.dice.random() < 0.7
        if len(sizes) in (3, 4) and self.dice.random() < 0.5:
            transposed = self.dice.random() < 0.3
            channels = [sizes[1], width] if transposed else [width, sizes[1]]
            weights = self.new_input(channels + [3] * (len(sizes) - 2), parameter=is_parameter)
            name = f"conv{'_transpose' * transposed}{len(sizes) - 2}d"
            return f"F.{name}({{x}}, {weights}, {self.new_input([width])}, {self.dice.randint(1, 2)}, 1)"
        if self.dice.random() < 0.3:
            return self.dice.choice(["{x} @ {x}.mT", "F.scaled_dot_product_attention({x}, {x}, {x}, scale=0.05)"])
        weights = self.new_input([width, sizes[-1]], parameter=is_parameter)
        return f"F.linear({{x}}, {weights}, {self.dice.choice(['None', self.new_input([width])])})"

    def add_line(self):
        x = self.dice.choice(self.values[-3:])
        sizes = list(self.run([*self.lines, f"return {x}"]).shape)
        kind = self.dice.choice([UNARY, UNARY, VIEWS, BINARY, BINARY, MUTATIONS, None, None])
        text = self.dice.choice(kind) if kind else self.product(sizes)
        dtype = self.dice.choice(
            [torch.float32] * 4 + [torch.bfloat16, torch.float16, torch.int64, torch.int32, torch.int8, torch.bool]
        )
        y = self.dice.choice(self.values) if self.dice.random() < 0.4 and kind is BINARY else self.operand(sizes, dtype)
        name = f"v{len(self.lines)}"
        line = f"{name} = " + text.format(x=x, y=y, exact=self.operand(sizes, torch.float32))
        try:
            value = self.run([*self.lines, line, f"return {name}"])
        except (RuntimeError, IndexError):
            return
        # PyTorch's compilers refuse to change a broadcast view.
        changes_a_broadcast = kind is MUTATIONS and any("expand" in each for each in self.lines)
        if value.dim() > 0 and 0 < value.numel() < 20000 and value.dtype == torch.float32 and not changes_a_broadcast:
            self.lines.append(line)
            self.values.append(name)

    def function(self, lines):
        scope = {"torch": torch, "F": functional}
        exec(f"def graph({', '.join(self.tensors)}):\n    " + "\n    ".join(lines), scope)  # noqa: S102
        return scope["graph"]

    def inputs(self):
        return [each if isinstance(each, torch.nn.Parameter) else each.clone() for each in self.tensors.values()]

    def run(self, lines):
        return self.function(lines)(*self.inputs())


@pytest.mark.parametrize("seed", range(SEEDS))
def test_agrees_with_eager(seed):
    torch.manual_seed(seed)
    graph = RandomGraph(seed)
    lines = [*graph.lines, f"return {', '.join(graph.values[-1:] + graph.dice.sample(graph.values[:-1], 3))}"]
    print(
        *(f"{name}: {each.dtype} {each.shape} {each.stride()}" for name, each in graph.tensors.items()),
        *lines,
        sep="\n",
    )
    function, ours, theirs = graph.function(lines), graph.inputs(), graph.inputs()
    assert_same(compiled(function, dynamic=seed % 4 == 0)(*ours), function(*theirs), 2e-4)
    assert_same(ours, theirs, 2e-4)
