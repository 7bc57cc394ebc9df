"""What every operator implements, and how it reads its node."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from ..arithmetic import Arithmetic
from ..dtypes import Array
from ..graph import Node


@dataclass(frozen=True)
class Inputs:
    """A node's tensors by slot. Omitted optional inputs have no entry."""

    slots: Mapping[int, Array]

    @staticmethod
    def of(node: Node, values: Mapping[str, Array]) -> "Inputs":
        return Inputs({slot: values[name] for slot, name in enumerate(node.inputs) if name})

    def __getitem__(self, slot: int) -> Array:
        if slot not in self.slots:
            raise ValueError(f"required input {slot} is missing")
        return self.slots[slot]

    def get(self, slot: int) -> Array | None:
        return self.slots.get(slot)

    def replacing(self, slot: int, value: Array) -> "Inputs":
        return Inputs({**self.slots, slot: value})

    def without(self, slot: int) -> "Inputs":
        return Inputs({i: value for i, value in self.slots.items() if i != slot})


class Kernel:
    """One node of a loaded model. Each decision is a method, so a fault overrides just one."""

    op_types: ClassVar[tuple[str, ...]]

    def __init__(self, node: Node, arithmetic: Arithmetic) -> None:
        self.node = node
        self.arithmetic = arithmetic

    def run(self, inputs: Inputs) -> list[Array]:
        raise NotImplementedError

    def attribute(self, name: str, default: Any = None) -> Any:
        return self.node.attributes.get(name, default)

    def real(self, name: str, default: float) -> float:
        """A float attribute. Those are float32, so their defaults are too."""
        return float(np.float32(self.attribute(name, default)))

    def integers(self, inputs: Inputs, slot: int, name: str) -> list[int] | None:
        """A list that is the attribute `name` in old opsets and the input `slot` in new ones."""
        tensor = inputs.get(slot)
        values = self.attribute(name) if tensor is None else tensor.ravel()
        return None if values is None else [int(value) for value in values]


class SingleOutput(Kernel):
    """A kernel with one output, which is converted to the type of the first input."""

    def run(self, inputs: Inputs) -> list[Array]:
        return [np.asarray(self.compute(inputs)).astype(inputs[0].dtype, copy=False)]

    def compute(self, inputs: Inputs) -> Array:
        raise NotImplementedError


def simple(*names: str) -> Callable[[Callable[[Kernel, Inputs], Array]], type[Kernel]]:
    """Makes a kernel of a function with one output."""

    def decorate(function: Callable[[Kernel, Inputs], Array]) -> type[Kernel]:
        class Simple(Kernel):
            op_types = names

            def run(self, inputs: Inputs) -> list[Array]:
                return [function(self, inputs)]

        return Simple

    return decorate


def distinct_axes(axes: list[int], rank: int) -> list[int]:
    """Counts negative axes from the end, and rejects repeats."""
    if any(not -rank <= axis < rank for axis in axes):
        raise ValueError(f"axes {axes} are out of range for rank {rank}")
    result = [axis % rank for axis in axes]
    if len(set(result)) != len(result):
        raise ValueError(f"axes {axes} repeat an axis of rank {rank}")
    return result


def along(parameter: Array, axis: int, rank: int) -> Array:
    """Reshapes a parameter so that it broadcasts from `axis` on, in a tensor of that rank."""
    return parameter.reshape(parameter.shape + (1,) * (rank - axis - parameter.ndim))
