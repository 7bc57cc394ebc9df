"""Reads a ModelProto into plain Python values."""

from dataclasses import dataclass
from typing import Any

import onnx
from onnx import helper, numpy_helper

from .dtypes import Array

_DEFAULT_DOMAIN = ("", "ai.onnx")


@dataclass(frozen=True)
class Node:
    op_type: str
    opset: int
    inputs: tuple[str, ...]
    outputs: tuple[str, ...]
    attributes: dict[str, Any]
    run_time_slots: frozenset[int]  # The inputs that depend on an input of the graph.


@dataclass(frozen=True)
class Graph:
    nodes: tuple[Node, ...]
    inputs: tuple[str, ...]  # Without the initializers.
    outputs: tuple[str, ...]
    initializers: dict[str, Array]


def read_graph(model: onnx.ModelProto) -> Graph:
    opset = next((o.version for o in model.opset_import if o.domain in _DEFAULT_DOMAIN), None)
    if opset is None:
        raise ValueError("the model imports no opset for the default domain")
    initializers = {t.name: numpy_helper.to_array(t) for t in model.graph.initializer}
    inputs = tuple(v.name for v in model.graph.input if v.name not in initializers)
    run_time = set(inputs)
    nodes = []
    for node in model.graph.node:
        if node.domain not in _DEFAULT_DOMAIN:
            raise NotImplementedError(f"operator {node.domain}.{node.op_type} is not supported")
        slots = frozenset(i for i, name in enumerate(node.input) if name in run_time)
        if slots:
            run_time.update(filter(None, node.output))
        attributes = {a.name: _plain(helper.get_attribute_value(a)) for a in node.attribute}
        nodes.append(
            Node(node.op_type, opset, tuple(node.input), tuple(node.output), attributes, slots)
        )
    return Graph(tuple(nodes), inputs, tuple(v.name for v in model.graph.output), initializers)


def _plain(value: Any) -> Any:
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, list):
        return [_plain(item) for item in value]
    if isinstance(value, onnx.TensorProto):
        return numpy_helper.to_array(value)
    return value
