"""Runs a PyTorch or Keras model, and checks its exported file against the results.

Neither framework is imported here: a caller who has such a model has done that.
"""

from __future__ import annotations

import contextlib
import copy
import dataclasses
import inspect
import re
import sys
from typing import Any, Iterator, Mapping, NamedTuple

import numpy as np

from ._commands import Target, check
from ._files import Model, Port, describe, model_path, to_array
from ._program import Error, scratch_folder
from ._results import CheckResult


class _Value(NamedTuple):
    name: str  # the framework's own; empty if it has none
    array: np.ndarray


def _flatten(value: Any, name: str = "", sorts_keys: bool = False) -> list[_Value]:
    """The tensors and numbers in a nested structure, in the order that exporters give them."""
    if dataclasses.is_dataclass(value) and not isinstance(value, Mapping):
        value = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    if isinstance(value, Mapping):
        keys = sorted(value) if sorts_keys else value
        return [leaf for key in keys for leaf in _flatten(value[key], str(key), sorts_keys)]
    if isinstance(value, (list, tuple)):
        return [leaf for each in value for leaf in _flatten(each, "", sorts_keys)]
    if value is None or isinstance(value, str):
        return []
    # A copy, since the model may write to its inputs.
    return [_Value(name, to_array(value).copy())]


@contextlib.contextmanager
def _evaluation_mode(module: Any) -> Iterator[None]:
    modes = [(each, each.training) for each in module.modules()]
    for each, _ in modes:
        each.training = False  # a module from torch.export refuses eval()
    try:
        yield
    finally:
        for each, was_training in modes:
            each.training = was_training


def _run_torch(module: Any, inputs: Any) -> tuple[list[_Value], list[_Value]]:
    torch = sys.modules["torch"]

    def own_copy(value: Any) -> Any:
        if type(value) in (list, tuple):
            return type(value)(map(own_copy, value))
        if isinstance(value, dict):
            return {key: own_copy(each) for key, each in value.items()}
        if isinstance(value, np.ndarray):
            return torch.from_numpy(value.copy())
        return value.detach().clone() if torch.is_tensor(value) else copy.deepcopy(value)

    inputs = own_copy(inputs)
    by_name = inputs if isinstance(inputs, dict) else {}
    in_order = () if by_name else inputs if isinstance(inputs, (list, tuple)) else (inputs,)
    try:
        given = _flatten(inspect.signature(module.forward).bind(*in_order, **by_name).arguments)
    except ValueError:  # a traced module has no signature
        given = _flatten([in_order, by_name])
    with torch.no_grad(), _evaluation_mode(module):
        return given, _flatten(module(*in_order, **by_name))


def _run_keras(model: Any, inputs: Any) -> tuple[list[_Value], list[_Value]]:
    def named(values: list[_Value], names: list[str]) -> list[_Value]:
        if len(names) != len(values):
            return values
        return [_Value(value.name or name, value.array) for name, value in zip(names, values)]

    if isinstance(inputs, (list, tuple)):
        inputs = inputs[0] if len(inputs) == 1 else list(inputs)
    given = _flatten(inputs, sorts_keys=True)
    results = _flatten(model(inputs, training=False), sorts_keys=True)
    input_names = [each.name.split(":")[0] for each in getattr(model, "inputs", None) or []]
    return named(given, input_names), named(results, getattr(model, "output_names", None) or [])


def _by_port(role: str, values: list[_Value], ports: list[Port]) -> dict[Port, np.ndarray]:
    """By name if the file has kept the framework's names, and otherwise by order."""
    named = {value.name: value.array for value in values}
    if all(port.short_name in named for port in ports):
        return {port: named[port.short_name] for port in ports}
    if len(values) != len(ports):
        raise Error(
            f"the framework has {len(values)} {role}s, but the file's are "
            f"{[port.short_name for port in ports]}; opdiff.check takes them by those names"
        )
    # TFLite's converter shuffles the tensors, but numbers their names in the signature.
    if all(port.signature_name for port in ports):
        ports = sorted(ports, key=lambda port: list(map(int, re.findall(r"\d+", port.short_name))))
    return {port: value.array for port, value in zip(ports, values)}


def _as_input(array: np.ndarray, port: Port) -> np.ndarray:
    if not port.scale or array.dtype.kind != "f":
        return array
    limits = np.iinfo(port.type)
    steps = np.clip(np.rint(array / port.scale) + port.zero_point, limits.min, limits.max)
    return np.asarray(steps, port.type)


def _is_instance(model: object, module: str, name: str) -> bool:
    return isinstance(model, getattr(sys.modules.get(module), name, ()))


def check_export(
    source: Any,
    inputs: Any,
    model: Model,
    target: Target | None = None,
    *,
    signature: str | None = None,
    **options: Any,
) -> CheckResult:
    """Tells whether the exporter or the backend is wrong, in the result's `wrong`.

    `source` is a torch.nn.Module or a Keras model, and `model` is its ONNX or TFLite file. `inputs`
    is one tensor, a tuple of them, or a dict. The target is ONNX Runtime or LiteRT unless one is
    given. The options are those of `check`.
    """
    # On its PyTorch backend, a Keras model is a torch.nn.Module too.
    if _is_instance(source, "keras", "Model") or _is_instance(source, "tf_keras", "Model"):
        given, results = _run_keras(source, inputs)
    elif _is_instance(source, "torch.nn", "Module"):
        given, results = _run_torch(source, inputs)
    else:
        kind = type(source).__name__
        raise TypeError(f"the source is a torch.nn.Module or a Keras model, not {kind}")
    with scratch_folder() as folder:
        path = model_path(model, folder)
        file = describe(path, signature)
        feeds = _by_port("input", given, file.inputs)
        expected = _by_port("output", results, file.outputs)
        if target is None:
            target = "onnxruntime" if file.format == "onnx" else "litert"
        return check(
            path,
            target,
            {port.name: _as_input(array, port) for port, array in feeds.items()},
            {port.name: array for port, array in expected.items()},
            signature=signature,
            **options,
        )
