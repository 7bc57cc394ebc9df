"""A loaded model: runs its nodes in order."""

from collections.abc import Mapping, Sequence

import numpy as np

from .arithmetic import Arithmetic
from .dtypes import Array
from .graph import Graph
from .ops.kernel import Inputs, Kernel

Values = Mapping[str, Array]


class Session:
    def __init__(
        self, graph: Graph, kernels: Mapping[str, type[Kernel]], arithmetic: Arithmetic
    ) -> None:
        if unknown := {node.op_type for node in graph.nodes} - kernels.keys():
            raise NotImplementedError(f"operator {', '.join(sorted(unknown))} is not supported")
        self.graph = graph
        self.kernels = [kernels[node.op_type](node, arithmetic) for node in graph.nodes]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if len(inputs) != len(self.graph.inputs):
            raise ValueError(f"the model has {len(self.graph.inputs)} inputs, got {len(inputs)}")
        values = dict(self.graph.initializers)
        values.update(zip(self.graph.inputs, map(np.asarray, inputs), strict=True))
        with np.errstate(all="ignore"):  # Overflow and NaN are results here, not errors.
            for kernel in self.kernels:
                outputs = map(np.asarray, self.evaluate(kernel, values))
                values.update(zip(kernel.node.outputs, outputs, strict=False))
        # Copies, so that the caller cannot reach an input or a weight through a view.
        return [np.array(values[name], order="C") for name in self.graph.outputs]

    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        """Runs one node, given every value computed so far."""
        return kernel.run(Inputs.of(kernel.node, values))
