"""Faults that need two nodes, or two calls. No kernel is wrong by itself."""

from functools import cached_property

import numpy as np
from onnx.helper import make_node

from ..dtypes import Array
from ..ops.kernel import Inputs, Kernel
from ..ops.recurrent import INITIAL_H, Recurrent
from ..ops.slice import Slice
from ..ops.transpose import Transpose
from ..session import Session, Values
from .registry import fault
from .witness import counting, graph, noise, recurrent

_FUSED = r"fus(e|ed|ion|ing)|merg|fold|compos|combin|consecutive|chain|pair|\btwo\b|second|adjacent"


def _feeder(session: Session, kernel: Kernel, slot: int = 0) -> Kernel | None:
    """The kernel that computes one of this kernel's inputs."""
    name = kernel.node.inputs[slot] if slot < len(kernel.node.inputs) else None
    return next((other for other in session.kernels if name in other.node.outputs), None)


@fault(
    "graph",
    "transposes_composed_backwards",
    "two consecutive Transposes are fused with their perms composed in the wrong order",
    must_name=(r"transpose", _FUSED + r"|transpose.*transpose"),
    witness=lambda: graph(
        [
            make_node("Transpose", ["x"], ["t"], perm=[1, 0, 2]),
            make_node("Transpose", ["t"], ["y"], perm=[0, 2, 1]),
        ],
        {"x": counting(2, 3, 4)},
    ),
)
class TransposesComposedBackwards(Session):
    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        outputs, first = super().evaluate(kernel, values), _feeder(self, kernel)
        if not isinstance(kernel, Transpose) or not isinstance(first, Transpose):
            return outputs
        x = values[first.node.inputs[0]]
        moved = x.transpose(kernel.perm(x.ndim)).transpose(first.perm(x.ndim))
        return [moved.reshape(outputs[0].shape)]


@fault(
    "graph",
    "slices_merged_without_step",
    "two consecutive Slices are merged without scaling the second start by the first step",
    must_name=(r"slice", _FUSED + r"|slice.*slice"),
    witness=lambda: graph(
        [
            make_node("Slice", ["x", "zero", "nine", "zero", "two"], ["t"]),
            make_node("Slice", ["t", "two", "nine"], ["y"]),
        ],
        {"x": counting(9)},
        {"zero": np.array([0]), "two": np.array([2]), "nine": np.array([9])},
    ),
)
class SlicesMergedWithoutStep(Session):
    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        first = _feeder(self, kernel)
        if not isinstance(kernel, Slice) or not isinstance(first, Slice):
            return super().evaluate(kernel, values)
        x = values[first.node.inputs[0]]
        outer = self._ranges(first, values)
        for axis, inner in enumerate(self._ranges(kernel, values)):
            start, step = outer[axis].start, outer[axis].step
            origin = start + inner.start * (1 if step > 0 else -1)
            indices = [origin + (i - inner.start) * step for i in inner]
            x = x.take(np.array(indices, np.intp), axis, mode="clip")
        return [x]

    @staticmethod
    def _ranges(kernel: Slice, values: Values) -> list[range]:
        inputs = Inputs.of(kernel.node, values)
        ranges = [range(length) for length in inputs[0].shape]
        for cut in kernel.cuts(inputs):
            ranges[cut.axis] = kernel.indices(cut, inputs[0].shape[cut.axis])
        return ranges


@fault(
    "graph",
    "identity_transpose_fused",
    "an identity Transpose before Gemm or MatMul is fused as a real one",
    must_name=(r"transpose", r"gemm|matmul"),
    witness=lambda: graph(
        [make_node("Transpose", ["x"], ["t"], perm=[0, 1]), make_node("Gemm", ["t", "w"], ["y"])],
        {"x": noise(3, 3)},
        {"w": noise(3, 2)},
    ),
)
class IdentityTransposeFused(Session):
    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        inputs = Inputs.of(kernel.node, values)
        for slot in (0, 1) if kernel.node.op_type in ("Gemm", "MatMul") else ():
            feeder, x = _feeder(self, kernel, slot), inputs[slot]
            if isinstance(feeder, Transpose) and feeder.perm(x.ndim) == [0, 1]:
                # The shapes stay as inferred; only the strides are swapped.
                inputs = inputs.replacing(slot, x.reshape(x.shape[::-1]).T)
        return kernel.run(inputs)


@fault(
    "graph",
    "state_leaks_between_calls",
    "a recurrent node without initial_h starts from the state that the previous call left",
    must_name=(
        r"(previous|last|earlier|prior|second|later|next|repeated|between|across) "
        r"(\w+ )?(call|run|inference|invocation)|leak|stateful|not reset",
    ),
    witness=lambda: recurrent("LSTM", initial_state=False),
)
class StateLeaksBetweenCalls(Session):
    @cached_property
    def _last(self) -> dict[Kernel, list[Array]]:
        return {}

    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        inputs = Inputs.of(kernel.node, values)
        if not isinstance(kernel, Recurrent) or inputs.get(INITIAL_H) is not None:
            return kernel.run(inputs)
        outputs = kernel.run(inputs)
        last = self._last.get(kernel)
        if last and last[0].shape == outputs[1].shape:  # A new batch size gets new buffers.
            for slot, state in zip(kernel.state_slots, last, strict=True):
                if inputs.get(slot) is None:
                    inputs = inputs.replacing(slot, state)
            outputs = kernel.run(inputs)
        self._last[kernel] = outputs[1:]
        return outputs
