"""A loaded model: runs its nodes in order."""

from collections.abc import Mapping, Sequence

import numpy as np

from .arithmetic import Arithmetic
from .dtypes import Array
from .graph import Graph
from .ops.kernel import Inputs, Kernel
from .rewrites import REWRITES
from .rewrites.rewrite import Rewrite, Step

Values = Mapping[str, Array]


class Session:
    def __init__(
        self, graph: Graph, kernels: Mapping[str, type[Kernel]], arithmetic: Arithmetic
    ) -> None:
        if unknown := {node.op_type for node in graph.nodes} - kernels.keys():
            raise NotImplementedError(f"operator {', '.join(sorted(unknown))} is not supported")
        self.graph = graph
        self.arithmetic = arithmetic
        self.kernels = [kernels[node.op_type](node, arithmetic) for node in graph.nodes]

    def run(self, inputs: Sequence[Array]) -> list[Array]:
        if len(inputs) != len(self.graph.inputs):
            raise ValueError(f"the model has {len(self.graph.inputs)} inputs, got {len(inputs)}")
        values = dict(self.graph.initializers)
        values.update(zip(self.graph.inputs, map(np.asarray, inputs), strict=True))
        with np.errstate(all="ignore"):  # Overflow and NaN are results here, not errors.
            for kernel in self.kernels:
                outputs = self.rewritten(kernel, values) or self.evaluate(kernel, values)
                values.update(zip(kernel.node.outputs, map(np.asarray, outputs), strict=False))
        # Copies, so that the caller cannot reach an input or a weight through a view.
        return [np.array(values[name], order="C") for name in self.graph.outputs]

    def evaluate(self, kernel: Kernel, values: Values) -> list[Array]:
        """Runs one node, given every value computed so far."""
        return kernel.run(Inputs.of(kernel.node, values))

    def rewritten(self, kernel: Kernel, values: Values) -> list[Array]:
        """The node's output by a rewrite, or nothing if none applies."""
        for rewrite in self.rewrites() if len(kernel.node.outputs) == 1 else ():
            if kernel.node.op_type in rewrite.op_types:
                y = rewrite.apply(Step(kernel, self.kernels, self.graph, values))
                if y is not None:
                    return [y]
        return []

    def rewrites(self) -> tuple[Rewrite, ...]:
        """The first of these that applies to a node is used."""
        return REWRITES if self.arithmetic.fuses else ()
