"""What every rewrite implements, and how it looks at the graph.

A rewrite is matched while the session runs, when the shapes and the constants are at hand.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from ..dtypes import Array
from ..graph import Graph, Node
from ..ops.kernel import Inputs, Kernel


@dataclass(frozen=True)
class Step:
    """A node of a running session, whose inputs are already computed."""

    kernel: Kernel
    kernels: Sequence[Kernel]
    graph: Graph
    values: Mapping[str, Array]

    @property
    def node(self) -> Node:
        return self.kernel.node

    @property
    def inputs(self) -> Inputs:
        return Inputs.of(self.node, self.values)

    def readers(self) -> list[Node]:
        return [node for node in self.graph.nodes if self.node.outputs[0] in node.inputs]

    def is_output(self) -> bool:
        return self.node.outputs[0] in self.graph.outputs

    def producer(self, slot: int, *op_types: str) -> "Step | None":
        """The node that computes an input, if it has one of these types."""
        for kernel in self.kernels:
            if kernel.node.op_type in op_types and kernel.node.outputs[0] == self.node.inputs[slot]:
                return replace(self, kernel=kernel)
        return None

    def feeder(self, slot: int, *op_types: str) -> "Step | None":
        """That producer, if nothing else needs its result."""
        step = self.producer(slot, *op_types)
        return step if step and len(step.readers()) == 1 and not step.is_output() else None

    def feeders(self, *op_types: str) -> Iterator[tuple["Step", int]]:
        """Each feeder of a binary node, with the slot of the other operand."""
        for slot in (0, 1):
            if step := self.feeder(slot, *op_types):
                yield step, 1 - slot

    def has_constant_parameters(self) -> bool:
        return self.node.run_time_slots <= {0}

    def constant(self, slot: int) -> Array | None:
        return None if slot in self.node.run_time_slots else self.inputs.get(slot)

    def scalar(self, slot: int) -> float | None:
        """An operand of a binary node, if it is one constant that adds no axis to the other."""
        value = self.constant(slot)
        if value is None or value.size != 1 or value.ndim > self.inputs[1 - slot].ndim:
            return None
        return float(value.item())

    def run(self, inputs: Inputs, **attributes: Any) -> Array:
        """The node's first output, on other inputs and with some attributes changed."""
        node = replace(self.node, attributes={**self.node.attributes, **attributes})
        return type(self.kernel)(node, self.kernel.arithmetic).run(inputs)[0]


class Rewrite:
    """Replaces a pattern around one node. Each check is a method, so a fault overrides just one."""

    op_types: ClassVar[tuple[str, ...]]

    def apply(self, step: Step) -> Array | None:
        """The node's one output, or None if the pattern is not there."""
        raise NotImplementedError
