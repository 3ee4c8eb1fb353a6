"""The backend of torch.compile(model, backend="epifuse").

PyTorch traces the model into a graph of ATen operations without side effects. `fusion` gathers those into kernels,
`assembly` writes a graph in which each run of kernels is one call, and `segments` plans such a run for its sizes.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import torch
from torch._dynamo.backends.common import aot_autograd
from torch._functorch.aot_autograd import make_boxed_func
from torch.fx import GraphModule

from .assembly import assemble
from .facts import Facts
from .fusion import Schedule, fuse
from .options import Options

# It gets each graph's schedule, or the reason why all of the graph runs in PyTorch.
Observer = Callable[[Schedule | str], None]


def compile_graph(graph: GraphModule, inputs: Sequence[Any], options: Options, observe: Observer) -> Callable[..., Any]:
    if torch.is_grad_enabled() and any(isinstance(each, torch.Tensor) and each.requires_grad for each in inputs):
        observe("it needs gradients; call it under torch.no_grad() or torch.inference_mode()")
        eager: Callable[..., Any] = graph.forward
        return eager

    def compile_traced(traced: GraphModule, _inputs: Sequence[Any]) -> Any:
        if any(
            isinstance(node.target, torch._ops.OpOverload) and node.target._schema.is_mutable
            for node in traced.graph.nodes
        ):
            observe("it changes a tensor in a way that PyTorch cannot trace as a copy")
            return make_boxed_func(traced.forward)
        # A module's other tensors, such as a cache, are likelier to change in ways that go unnoticed.
        of_modules = set(torch._guards.TracingContext.get().fw_metadata.static_input_indices)
        parameters = [
            number
            for number, each in enumerate(inputs)
            if number in of_modules and isinstance(each, torch.nn.Parameter)
        ]
        schedule = fuse(Facts(traced.graph, parameters), options)
        observe(schedule)
        return make_boxed_func(assemble(traced, schedule).forward)

    def leave_traced(traced: GraphModule, _inputs: Sequence[Any]) -> Any:
        observe("it turns gradients on")
        return make_boxed_func(traced.forward)

    compiled: Callable[..., Any] = aot_autograd(fw_compiler=leave_traced, inference_compiler=compile_traced)(
        graph, inputs
    )
    return compiled


def backend(
    graph: GraphModule, inputs: Sequence[Any], *, options: Mapping[str, object] | None = None, mode: str | None = None
) -> Callable[..., Any]:
    """Every `mode` gives the same code."""
    return compile_graph(graph, inputs, Options.parse(options), lambda _: None)
