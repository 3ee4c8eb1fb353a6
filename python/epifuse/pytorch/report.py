"""Says what was fused, and what was left and why."""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch.fx import GraphModule, Node

from . import compile_graph
from .facts import shape_of
from .fusion import Schedule
from .kernels import Kernel
from .options import Options
from .products import Attention, Matmul, Product


def _name_of(node: Node) -> str:
    target = getattr(node.target, "overloadpacket", node.target)
    return str(getattr(target, "__name__", target)).strip("_")


def _describe_product(product: Product, options: Options) -> str:
    if isinstance(product, Attention):
        return "attention"
    if not product.is_packed:
        return _name_of(product.node)
    is_quantized = isinstance(product, Matmul) and options.quantization(shape_of(product.factors[1])[0])
    return f"{_name_of(product.node)} ({options.quantize if is_quantized else 'packed'})"


def _describe_kernel(kernel: Kernel, options: Options) -> str:
    parts = [_describe_product(product, options) for product in kernel.products] + list(map(_name_of, kernel.nodes))
    return f"{' + '.join(parts)} into {'x'.join(map(str, kernel.shape))}"


def _describe_graph(schedule: Schedule | str) -> str:
    if isinstance(schedule, str):
        return f"all of it runs in PyTorch, since {schedule}"
    fused = Counter(_describe_kernel(step, schedule.options) for step in schedule.steps if isinstance(step, Kernel))
    left = Counter(
        f"{_name_of(node)}: {reason}"
        for node, reason in schedule.reasons.items()
        if node.op == "call_function" and node.target is not operator.getitem
    )
    lines = [f"{fused.total()} kernels, and {left.total()} operations left to PyTorch"]
    for verb, counts in (("fused", fused), ("left", left)):
        lines += [f"  {verb:5} {count:3} x {text}" for text, count in counts.items()]
    return "\n".join(lines)


def explain_model(
    model: Callable[..., object],
    args: Sequence[object],
    kwargs: Mapping[str, object],
    options: Mapping[str, object] | None,
) -> str:
    parsed = Options.parse(options)
    graphs: list[str] = []

    def backend(graph: GraphModule, inputs: Sequence[Any]) -> Callable[..., Any]:
        return compile_graph(graph, inputs, parsed, lambda schedule: graphs.append(_describe_graph(schedule)))

    with torch.no_grad():
        torch.compile(model, backend=backend)(*args, **kwargs)
    lines = [f"graph {number}: {text}" for number, text in enumerate(graphs, 1)]
    return "\n".join(lines) or "PyTorch found no graph to compile"
