"""The reference, behind ONNX's standard backend interface."""

from __future__ import annotations

import os
from typing import Any, Mapping, Sequence

import numpy as np

from ._commands import evaluate
from ._element_types import number_of
from ._files import Arrays, Description, Model, bytes_of, describe, model_path, to_array
from ._program import Error, scratch_folder

__all__ = ["Session", "is_compatible", "prepare", "run_model", "run_node", "supports_device"]


class Outputs(tuple):  # type: ignore[type-arg]  # Python 3.8 cannot subscript tuple
    """Arrays in the model's order, which can also be indexed by their names."""

    names: list[str]

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, str):
            return dict(zip(self.names, self))[key]
        return super().__getitem__(key)


def _describe(model: Model) -> Description:
    with scratch_folder() as folder:
        return describe(model_path(model, folder, is_for_target=False))


class Session:
    def __init__(self, model: Model, profile: str | None = None) -> None:
        # A later change to the caller's ModelProto must not reach this session.
        self._model = model if isinstance(model, (str, os.PathLike)) else bytes(bytes_of(model))
        self._description = _describe(self._model)
        if self._description.refusal:
            raise Error(self._description.refusal)
        is_onnx = self._description.format == "onnx"
        self._profile = profile or ("onnx-reference" if is_onnx else None)

    def run(self, inputs: Arrays | np.ndarray, **_: Any) -> Outputs:
        if isinstance(inputs, (np.ndarray, np.generic)):
            inputs = [inputs]
        names = [port.name for port in self._description.inputs]
        if not isinstance(inputs, Mapping) and len(inputs) == len(names):
            inputs = dict(zip(names, inputs))
        outputs = Outputs(evaluate(self._model, inputs, profile=self._profile))
        outputs.names = [port.short_name for port in self._description.outputs]
        return outputs


def supports_device(device: str) -> bool:
    return device.partition(":")[0] == "CPU"


def is_compatible(model: Model, device: str = "CPU", **_: Any) -> bool:
    """Whether the reference has the model's operators and types, and no input makes it random."""
    description = _describe(model)
    names = {port.name for port in description.inputs}
    nodes = getattr(getattr(model, "graph", None), "node", [])
    may_train = any(node.op_type == "Dropout" and names & set(node.input[2:]) for node in nodes)
    return supports_device(device) and not description.refusal and not may_train


def prepare(model: Model, device: str = "CPU", *, profile: str | None = None, **_: Any) -> Session:
    """Like ONNX's own tests, it follows onnx.reference in Resize, unless `profile` is "spec"."""
    if not supports_device(device):
        raise Error(f"the reference runs only on the CPU, but the device is {device}")
    return Session(model, profile)


def run_model(model: Model, inputs: Arrays, device: str = "CPU", **options: Any) -> Outputs:
    return prepare(model, device, **options).run(inputs)


def run_node(
    node: Any,
    inputs: Sequence[Any],
    device: str = "CPU",
    outputs_info: object = None,
    opset_version: int | None = None,
    **options: Any,
) -> Outputs:
    """`inputs` has an array for each input of the NodeProto that is not left out."""
    from onnx import defs, helper

    names = [name for name in node.input if name]
    if len(names) != len(inputs):
        raise Error(f"{len(inputs)} arrays are given, but the node's inputs are: {names}")
    arrays = dict(zip(names, map(to_array, inputs)))
    graph = helper.make_graph(
        [node],
        "node",
        [helper.make_tensor_value_info(k, number_of(v), v.shape) for k, v in arrays.items()],
        [helper.make_empty_tensor_value_info(name) for name in node.output if name],
    )
    opset = helper.make_opsetid("", opset_version or defs.onnx_opset_version())
    return run_model(helper.make_model(graph, opset_imports=[opset]), arrays, device, **options)
