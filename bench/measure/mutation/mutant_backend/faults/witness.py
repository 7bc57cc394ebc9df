"""Builds small models with their inputs, to show that a fault has an effect."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from ..dtypes import Array


class Witness(NamedTuple):
    model: onnx.ModelProto
    inputs: list[Array]


class Link(NamedTuple):
    op_type: str
    constants: Sequence[Array | None]
    slot: int
    attributes: Mapping[str, Any]


def floats(values: Any) -> Array:
    return np.array(values, np.float32)


def integers(values: Any, dtype: str = "int64") -> Array:
    return np.array(values, dtype)


def noise(*shape: int) -> Array:
    return np.random.default_rng(shape).uniform(-1, 1, shape).astype(np.float32)


def counting(*shape: int) -> Array:
    return np.arange(math.prod(shape), dtype=np.float32).reshape(shape)


def graph(
    nodes: Sequence[onnx.NodeProto],
    inputs: Mapping[str, Array],
    constants: Mapping[str, Array] | None = None,
    opset: int = 19,
    outputs: Sequence[str] = (),
) -> Witness:
    """The outputs default to those of the last node, and have the type of the first input."""
    outputs = outputs or [name for name in nodes[-1].output if name]
    types = {name: helper.np_dtype_to_tensor_dtype(x.dtype) for name, x in inputs.items()}
    first_type = next(iter(types.values()))
    proto = helper.make_graph(
        nodes,
        "witness",
        [helper.make_tensor_value_info(name, types[name], x.shape) for name, x in inputs.items()],
        [helper.make_tensor_value_info(name, first_type, None) for name in outputs],
        [numpy_helper.from_array(x, name) for name, x in (constants or {}).items()],
    )
    model = helper.make_model(proto, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
    return Witness(model, list(inputs.values()))


def single(
    op_type: str, *tensors: Array | None, outputs: int = 1, opset: int = 19, **attributes: Any
) -> Witness:
    """One node, all of whose inputs arrive at run time. None omits an input."""
    names = ["" if x is None else f"in{slot}" for slot, x in enumerate(tensors)]
    node = helper.make_node(op_type, names, [f"out{i}" for i in range(outputs)], **attributes)
    inputs = {name: x for name, x in zip(names, tensors, strict=True) if x is not None}
    return graph([node], inputs, opset=opset)


def then(op_type: str, *constants: Array | None, slot: int = 0, **attributes: Any) -> Link:
    """A node of a chain. It reads the value before it at `slot`, among its constants."""
    return Link(op_type, constants, slot, attributes)


def chain(x: Array, *links: Link, opset: int = 19) -> Witness:
    nodes, constants = [], {}
    for i, link in enumerate(links):
        named = {f"c{i}_{j}": c for j, c in enumerate(link.constants)}
        constants.update({name: c for name, c in named.items() if c is not None})
        names = ["" if c is None else name for name, c in named.items()]
        names.insert(link.slot, f"v{i}")
        nodes.append(helper.make_node(link.op_type, names, [f"v{i + 1}"], **link.attributes))
    return graph(nodes, {"v0": x}, constants, opset)


def layer_norm(axis: int = -1, centring: Sequence[str] = ("x", "mean")) -> Witness:
    """Layer normalisation written out. `centring` has the operands of its Sub."""
    nodes = [
        helper.make_node("ReduceMean", ["x"], ["mean"], axes=[axis]),
        helper.make_node("Sub", centring, ["d"]),
        helper.make_node("Pow", ["d", "two"], ["square"]),
        helper.make_node("ReduceMean", ["square"], ["variance"], axes=[axis]),
        helper.make_node("Add", ["variance", "epsilon"], ["total"]),
        helper.make_node("Sqrt", ["total"], ["deviation"]),
        helper.make_node("Div", ["d", "deviation"], ["y"]),
    ]
    return graph(nodes, {"x": noise(2, 3, 4)}, {"two": floats(2), "epsilon": floats(1e-5)}, 17)


def gelu(divisor: float = math.sqrt(2)) -> Witness:
    """GELU written out."""
    nodes = [
        helper.make_node("Div", ["x", "divisor"], ["scaled"]),
        helper.make_node("Erf", ["scaled"], ["erf"]),
        helper.make_node("Add", ["erf", "one"], ["gate"]),
        helper.make_node("Mul", ["x", "gate"], ["product"]),
        helper.make_node("Mul", ["product", "half"], ["y"]),
    ]
    constants = {"divisor": floats(divisor), "one": floats(1), "half": floats(0.5)}
    return graph(nodes, {"x": noise(2, 3)}, constants)


def recurrent(
    op_type: str,
    steps: int = 3,
    batch: int = 2,
    hidden: int = 3,
    lengths: Sequence[int] | None = None,
    initial_state: bool = True,
    **attributes: Any,
) -> Witness:
    """A layer with biases, and with peepholes if it is an LSTM."""
    rows = hidden * {"RNN": 1, "GRU": 3, "LSTM": 4}[op_type]
    d = 2 if attributes.get("direction") == "bidirectional" else 1
    x, states = noise(steps, batch, 2), noise(2, d, batch, hidden)
    if attributes.get("layout"):
        x, states = x.swapaxes(0, 1), states.swapaxes(1, 2)
    h, c = states if initial_state else (None, None)
    lens = None if lengths is None else np.array(lengths, np.int32)
    tensors = [x, noise(d, rows, 2), noise(d, rows, hidden), noise(d, 2 * rows), lens, h]
    if op_type == "LSTM":
        tensors += [c, noise(d, 3 * hidden)]
    outputs = 3 if op_type == "LSTM" else 2
    return single(op_type, *tensors, outputs=outputs, opset=22, hidden_size=hidden, **attributes)


def sliced(shape: Sequence[int], *parameters: Sequence[int]) -> Witness:
    """The parameters are starts, ends, and optionally axes and steps."""
    return single("Slice", counting(*shape), *(np.array(p, np.int64) for p in parameters))


def resized(
    shape: Sequence[int],
    sizes: Sequence[int],
    roi: Sequence[float] | None = None,
    **attributes: Any,
) -> Witness:
    crop = None if roi is None else np.array(roi, np.float32)
    return single("Resize", noise(*shape), crop, None, np.array(sizes, np.int64), **attributes)
