"""A run of kernels as one function of tensors."""

from __future__ import annotations

from collections import OrderedDict
from collections.abc import Hashable, Sequence
from typing import Any

import torch

from .planning import Plan, Planner, Run

MOST_PLANS = 64


class Segment:
    def __init__(self, run: Run, symbols: Sequence[Any]) -> None:
        self.run = run
        self.symbols = symbols
        # The strides of the graph's own inputs follow from the symbols, or PyTorch would have traced it again.
        self.computed = [number for number, node in enumerate(run.inputs) if node.op != "placeholder"]
        self.plans: OrderedDict[Hashable, Plan] = OrderedDict()

    def call(self, values: Sequence[int], *inputs: torch.Tensor) -> list[torch.Tensor]:
        """`values` are those of the symbols."""
        # In a new thread, this passes PyTorch's number on to the OpenMP runtime that both share.
        torch.get_num_threads()
        key = (*values, *[(each.shape, each.stride(), each.dtype) for each in map(inputs.__getitem__, self.computed)])
        if (plan := self.plans.get(key)) is None:
            plan = self.plans[key] = Planner(self.run, inputs, dict(zip(self.symbols, values, strict=True))).plan()
            if len(self.plans) > MOST_PLANS:
                self.plans.popitem(last=False)
        outputs = [
            torch.empty_strided(sizes, strides, dtype=dtype, device="cpu") for sizes, strides, dtype in plan.outputs
        ]
        addresses = [each.data_ptr() for each in (*inputs, *outputs)]
        # These stay alive through the call, even if another thread packs them anew.
        packed = [constant.get(inputs) for constant in plan.constants]
        for _, parts in packed:
            addresses += parts
        plan.sequence.run(addresses)
        return outputs
