"""Hold-out faults that span nodes, written without sight of the tester."""

from collections.abc import Sequence

import numpy as np
from onnx.helper import make_node

from ..dtypes import Array
from ..graph import Node
from ..ops.kernel import Inputs, Kernel
from ..ops.slice import DATA, Slice
from ..ops.transpose import Transpose
from ..session import Session, Values
from .registry import fault
from .witness import counting, graph


@fault(
    "graph",
    "duplicates_ignore_attributes",
    "two nodes of one type with the same inputs are merged even when their attributes differ",
    must_name=(
        (
            r"\bCSE\b|common[- ]sub-?expression|de-?dup|duplicate|sibling|\btwins?\b|parallel"
            r"|(same|shar\w+|common|identical) (\w+ )?(input|tensor|operand|source)|fan-?out"
            r"|two (consumers|readers)"
        ),
    ),
    witness=lambda: graph(
        [
            make_node("Transpose", ["x"], ["a"], perm=[1, 0, 2]),
            make_node("Transpose", ["x"], ["b"], perm=[0, 2, 1]),
        ],
        {"x": counting(2, 2, 2)},
        outputs=["a", "b"],
    ),
    batch="holdout",
)
class DuplicatesIgnoreAttributes(Session):
    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        if kernel.node.inputs:  # Constants have a pass of their own.
            key = self._key(kernel.node)
            kernel = next(other for other in self.kernels if self._key(other.node) == key)
        return super().evaluate(kernel, values)

    @staticmethod
    def _key(node: Node) -> tuple[str, tuple[str, ...], int]:
        return node.op_type, node.inputs, len(node.outputs)


@fault(
    "graph",
    "slice_hoisted_over_transpose",
    "a Slice is moved ahead of the Transpose that feeds it, without mapping its axes through perm",
    must_name=(r"transpose", r"slice"),
    witness=lambda: graph(
        [
            make_node("Transpose", ["x"], ["t"], perm=[1, 0]),
            make_node("Slice", ["t", "one", "three"], ["y"]),
        ],
        {"x": counting(3, 4)},
        {"one": np.array([1]), "three": np.array([3])},
    ),
    batch="holdout",
)
class SliceHoistedOverTranspose(Session):
    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        for first in self.kernels if isinstance(kernel, Slice) else ():
            if isinstance(first, Transpose) and kernel.node.inputs[DATA] in first.node.outputs:
                x = values[first.node.inputs[0]]
                (cut,) = kernel.run(Inputs.of(kernel.node, values).replacing(DATA, x))
                return first.run(Inputs({0: cut}))
        return super().evaluate(kernel, values)


@fault(
    "graph",
    "output_buffer_reused",
    "an intermediate value that is also a graph output is overwritten by its last reader, "
    "if that node's result has the same size and type",
    must_name=(
        (
            r"overwrit|clobber|in[- ]place|\balias|buffer.*(re-?use|shar)|(re-?use|shar).*buffer"
            r"|memory plan|liveness|intermediate.*output|output.*intermediate"
            r"|also (a |an )?(graph )?output"
            r"|output.*(also|later|another).*(consum|feed|\bread|\bused|input)"
        ),
    ),
    witness=lambda: graph(
        [make_node("Transpose", ["x"], ["t"]), make_node("Transpose", ["t"], ["y"])],
        {"x": counting(2, 3)},
        outputs=["t", "y"],
    ),
    batch="holdout",
)
class OutputBufferReused(Session):
    overwritten: dict[str, Array]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        self.overwritten = {}
        outputs = zip(self.graph.outputs, super().run(inputs), strict=True)
        return [self.overwritten.get(name, y) for name, y in outputs]

    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        outputs, node = super().evaluate(kernel, values), kernel.node
        if node.inputs and any(node.outputs[:1]) and self._is_free_after(node, node.inputs[0]):
            old, new = values[node.inputs[0]], np.asarray(outputs[0])
            if (old.size, old.dtype) == (new.size, new.dtype):
                self.overwritten[node.inputs[0]] = new.reshape(old.shape).copy()
        return outputs

    def _is_free_after(self, node: Node, name: str) -> bool:
        readers = [other for other in self.graph.nodes if name in other.inputs]
        return readers[-1] is node and any(name in other.outputs for other in self.graph.nodes)
