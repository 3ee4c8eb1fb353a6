"""What torch.compile's `options` may say."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from .._native import Error, Type
from .._requests import Quantization


@dataclass(frozen=True)
class Options:
    quantize: str | None = None
    group: int = 32
    winograd: bool = True

    @classmethod
    def parse(cls, given: Mapping[str, Any] | None) -> Options:
        names = [field.name for field in fields(cls)]
        if unknown := [name for name in given or {} if name not in names]:
            raise Error(f"there is no option {unknown[0]!r}, expected {', '.join(names)}")
        options = cls(**given or {})
        if options.quantize not in (None, "int8", "int4"):
            raise Error(f"the option quantize is {options.quantize!r}, expected 'int8' or 'int4'")
        if not isinstance(options.group, int) or options.group < 1:
            raise Error(f"the option group is {options.group!r}, expected a positive whole number")
        if not isinstance(options.winograd, bool):
            raise Error(f"the option winograd is {options.winograd!r}, expected True or False")
        return options

    def quantization(self, inputs: int) -> tuple[Quantization, Type] | None:
        """For a linear layer with that many."""
        if self.quantize == "int8":
            return Quantization(inputs, Type.f32), Type.s8
        if self.quantize == "int4" and inputs % self.group == 0:
            return Quantization(self.group, Type.f32), Type.s4
        return None
