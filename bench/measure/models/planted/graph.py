"""Finds nodes by what they are, never by name, and edits them."""

import zlib
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import onnx
from onnx import NodeProto, TensorProto, helper, numpy_helper

# The name of a tensor, or a constant. A number stands for a float32 scalar.
Operand = str | float | np.ndarray


def attribute(node: NodeProto, name: str, default: Any = None) -> Any:
    found = (helper.get_attribute_value(each) for each in node.attribute if each.name == name)
    return next(found, default)


def set_attributes(node: NodeProto, **values: Any) -> None:
    for each in [each for each in node.attribute if each.name in values]:
        node.attribute.remove(each)
    node.attribute.extend(helper.make_attribute(*each) for each in values.items())


class Graph:
    """Queries see the nodes that the graph had at first. New nodes go at the end, since ONNX
    Runtime sorts them. They also do the arithmetic on weights, which may be inputs of the graph.
    """

    def __init__(self, proto: onnx.GraphProto) -> None:
        self.proto = proto
        self.nodes = list(proto.node)
        self.outputs = {port.name for port in proto.output}
        self.producers = {name: node for node in self.nodes for name in node.output}
        self.consumers: dict[str, list[NodeProto]] = defaultdict(list)
        self.constants = {tensor.name: tensor for tensor in proto.initializer}
        for node in self.nodes:
            for name in set(node.input):
                self.consumers[name].append(node)
            if node.op_type == "Constant" and node.attribute[0].name == "value":
                self.constants[node.output[0]] = node.attribute[0].t
        self.shapes = {
            port.name: tuple(axis.dim_value for axis in port.type.tensor_type.shape.dim)
            for port in proto.input
        } | {name: tuple(tensor.dims) for name, tensor in self.constants.items()}

    def shape(self, name: str) -> tuple[int, ...] | None:
        """The shape of a constant or an input, which may be quantised."""
        producer = self.producers.get(name)
        if producer and producer.op_type == "DequantizeLinear":
            name = producer.input[0]
        return self.shapes.get(name)

    def checksum(self, name: str) -> int | None:
        """Tells apart the constants of layers that are otherwise alike. It goes by the order of
        their first values, since the last bits of exported weights depend on the machine.
        """
        if name not in self.constants:
            return None
        first = numpy_helper.to_array(self.constants[name]).ravel()[:65]
        return zlib.crc32((first[:-1] > first[1:]).tobytes())

    def has_weights(self, node: NodeProto, shape: tuple[int, ...], checksum: int = 0) -> bool:
        weights = node.input[1]
        return self.shape(weights) == shape and (not checksum or self.checksum(weights) == checksum)

    def find(self, op: str, weights: tuple[int, ...] = (), checksum: int = 0) -> list[NodeProto]:
        nodes = [node for node in self.nodes if node.op_type == op]
        return [node for node in nodes if not weights or self.has_weights(node, weights, checksum)]

    def is_private(self, name: str, group: Sequence[NodeProto]) -> bool:
        members = {id(node) for node in group}
        return name not in self.outputs and all(id(n) in members for n in self.consumers[name])

    def fusions(self, *ops: str) -> list[list[NodeProto]]:
        """The chains of these operators whose inner tensors nothing else reads."""
        chains = [[node] for node in self.find(ops[0])]
        for op in ops[1:]:
            chains = [
                [*chain, node]
                for chain in chains
                for node in self.consumers[chain[-1].output[0]]
                if node.op_type == op
            ]
        return [
            chain
            for chain in chains
            if all(self.is_private(node.output[0], chain) for node in chain[:-1])
        ]

    def other_input(self, node: NodeProto, producer: NodeProto) -> int:
        """The index of the input of a binary node that does not come from the producer."""
        return int(self.producers.get(node.input[0]) is producer)

    def add(self, op: str, *operands: Operand, **attributes: Any) -> str:
        """Adds a node, and returns the name of its output."""
        inputs = [each if isinstance(each, str) else self.constant(each) for each in operands]
        output = f"planted_{len(self.proto.node)}"
        self.proto.node.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def constant(self, value: float | np.ndarray) -> str:
        array = value if isinstance(value, np.ndarray) else np.array(value, np.float32)
        return self.add("Constant", value=numpy_helper.from_array(array))

    def change_input(self, node: NodeProto, index: int, change: Callable[[str], str]) -> None:
        node.input[index] = change(node.input[index])

    def change_output(self, node: NodeProto, change: Callable[[str], str], index: int = 0) -> None:
        name, inner = node.output[index], f"planted_inner_{len(self.proto.node)}"
        node.output[index] = inner
        self.proto.node.append(helper.make_node("Identity", [change(inner)], [name]))

    def times(self, factor: Operand) -> Callable[[str], str]:
        return lambda name: self.add("Mul", name, factor)

    def through_float16(self, name: str, back_to: int = TensorProto.FLOAT) -> str:
        return self.add("Cast", self.add("Cast", name, to=TensorProto.FLOAT16), to=back_to)

    def through_tf32(self, name: str) -> str:
        """Rounds to 11 significant bits, by Veltkamp's splitting."""
        large = self.add("Mul", name, 2.0**13 + 1)
        return self.add("Sub", large, self.add("Sub", large, name))


def ones_except(shape: tuple[int, ...], index: Any) -> np.ndarray:
    """A factor that removes the indexed elements."""
    mask = np.ones(shape, np.float32)
    mask[index] = 0
    return mask
