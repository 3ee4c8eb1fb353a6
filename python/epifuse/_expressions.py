"""Epilogues as expressions, and as the lists of steps that the library takes."""

from __future__ import annotations

import math
import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn

# An Expression, a number, or an array that broadcasts to the result.
Operand = Any


class Expression:
    """An f32 for each element of a result. It combines with numbers, with arrays and with others of its kind."""

    __slots__ = ("arguments", "numbers", "operation", "source")
    # NumPy then leaves `array * expression` to this class.
    __array_ufunc__ = None

    def __init__(
        self, operation: str, *arguments: Operand, numbers: Sequence[float] = (), source: object = None
    ) -> None:
        self.operation = operation
        self.arguments: tuple[Expression, ...] = tuple(map(expression_of, arguments))
        self.numbers = tuple(map(float, numbers))
        self.source = source

    def __bool__(self) -> NoReturn:
        raise TypeError("an expression has no value yet: use epifuse.where, & and | in the place of if, and, or")

    def __neg__(self) -> Expression:
        return self * -1

    def __abs__(self) -> Expression:
        return Expression("abs", self)

    def __add__(self, other: Operand) -> Expression:
        return Expression("add", self, other)

    def __sub__(self, other: Operand) -> Expression:
        return Expression("sub", self, other)

    def __rsub__(self, other: Operand) -> Expression:
        return Expression("sub", other, self)

    def __mul__(self, other: Operand) -> Expression:
        return Expression("mul", self, other)

    def __truediv__(self, other: Operand) -> Expression:
        return Expression("div", self, other)

    def __rtruediv__(self, other: Operand) -> Expression:
        return Expression("div", other, self)

    def __pow__(self, exponent: float) -> Expression:
        if exponent in (1, 2, 3):
            return self if exponent == 1 else self * self ** (exponent - 1)
        if exponent == 0.5:
            return Expression("sqrt", self)
        if exponent in (-0.5, -1, -2):
            return 1 / self**-exponent
        return Expression("pow", self, numbers=(1, exponent))

    def __lt__(self, other: Operand) -> Expression:
        return Expression("lt", self, other)

    def __le__(self, other: Operand) -> Expression:
        return Expression("le", self, other)

    def __gt__(self, other: Operand) -> Expression:
        return Expression("gt", self, other)

    def __ge__(self, other: Operand) -> Expression:
        return Expression("ge", self, other)

    def __eq__(self, other: Operand) -> Expression:  # type: ignore[override]
        return Expression("eq", self, other)

    def __ne__(self, other: Operand) -> Expression:  # type: ignore[override]
        return Expression("ne", self, other)

    def __invert__(self) -> Expression:
        return self == 0

    def __and__(self, other: Operand) -> Expression:
        return Expression("where", self, expression_of(other) != 0, 0)

    def __or__(self, other: Operand) -> Expression:
        return Expression("where", self, 1, expression_of(other) != 0)

    __radd__ = __add__
    __rmul__ = __mul__
    __rand__ = __and__
    __ror__ = __or__


def expression_of(operand: Operand) -> Expression:
    if isinstance(operand, Expression):
        return operand
    if isinstance(operand, numbers.Real):
        # The sign tells -0 from 0 in the key of a cache.
        return Expression("constant", numbers=(float(operand), math.copysign(1, operand)))
    return Expression("input", source=operand)


def accumulator(number: int = 0) -> Expression:
    return Expression("accumulator", numbers=(number,))


Step = tuple[str, tuple[int, ...], tuple[float, ...]]


class Program(NamedTuple):
    steps: tuple[Step, ...]
    results: tuple[int, ...]
    """The steps that are stored."""
    sources: tuple[Any, ...]
    """Of the inputs, in order."""


def program_of(results: Sequence[Operand]) -> Program:
    roots = [expression_of(result) for result in results]
    steps: list[Step] = []
    sources: list[object] = []
    places: dict[int, int] = {}

    def identity(expression: Expression) -> int:
        return id(expression.source if expression.operation == "input" else expression)

    # Without recursion, since a loop in the user's code can make a chain of any length.
    waiting = roots[::-1]
    while waiting:
        last = waiting[-1]
        if missing := [each for each in last.arguments if identity(each) not in places]:
            waiting += reversed(missing)
        elif identity(waiting.pop()) not in places:
            places[identity(last)] = len(steps)
            steps.append((last.operation, tuple(places[identity(each)] for each in last.arguments), last.numbers))
            if last.operation == "input":
                sources.append(last.source)
    return Program(tuple(steps), tuple(places[identity(root)] for root in roots), tuple(sources))
