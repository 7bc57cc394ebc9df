"""What a planted fault is, and how one is registered."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import onnx

from .graph import Graph

# An edit changes the graph, and yields every node that it has made faulty.
Faulty = Iterator[onnx.NodeProto]
Edit = Callable[[Graph], Faulty]


@dataclass(frozen=True)
class Fault:
    edit: Edit
    # The model on which it is scored. The fault applies to any graph that has such nodes.
    model: str
    # A fault of fusion vanishes when the tensors between its nodes are outputs of the graph.
    is_fusion: bool

    def plant(self, model: onnx.ModelProto) -> set[str]:
        """Returns the faulty nodes' names. A node without one goes by its first output."""
        graph = Graph(model.graph)
        names = {id(node): node.name or node.output[0] for node in graph.nodes}
        return {names[id(node)] for node in self.edit(graph)}


class Catalogue(dict[str, Fault]):
    def add(self, model: str, *, is_fusion: bool = False) -> Callable[[Edit], Edit]:
        def register(edit: Edit) -> Edit:
            self[edit.__name__] = Fault(edit, model, is_fusion)
            return edit

        return register
