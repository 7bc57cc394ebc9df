"""Passes models and arrays to the program, as files."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Iterator, Mapping, NamedTuple, Protocol, Sequence, Union, runtime_checkable

import numpy as np

from ._element_types import NAMES, dtype_of, number_of, pack
from ._evaluator import call_eval
from ._program import Error, flags


@runtime_checkable
class ModelProto(Protocol):
    def SerializeToString(self) -> bytes: ...


FilePath = Union[str, "os.PathLike[str]"]
Model = Union[FilePath, bytes, bytearray, memoryview, ModelProto]
# By name, or in the model's order. Each value is anything that NumPy can make an array of.
Arrays = Union[Mapping[str, Any], Sequence[Any]]


class Port(NamedTuple):
    name: str
    signature_name: str = ""
    type: str = ""
    scale: float = 0  # 0 unless it is a quantised TFLite tensor
    zero_point: int = 0

    @property
    def short_name(self) -> str:
        return self.signature_name or self.name


class Description(NamedTuple):
    format: str
    inputs: list[Port]  # those without a default
    outputs: list[Port]
    refusal: str | None  # why the reference cannot compute the model


def describe(path: str, signature: str | None = None) -> Description:
    json = call_eval(flags(describe=True, signature=signature), path)
    inputs, outputs = ([Port(**port) for port in json[key]] for key in ("inputs", "outputs"))
    return Description(json["format"], inputs, outputs, json["refusal"])


def bytes_of(model: Model) -> bytes | bytearray | memoryview:
    if isinstance(model, (bytes, bytearray, memoryview)):
        return model
    if isinstance(model, ModelProto):
        return model.SerializeToString()
    raise TypeError(f"a model is a path, bytes or a ModelProto, not {type(model).__name__}")


def _pieces_of(model: Any) -> Iterator[bytes]:
    """A ModelProto, with each initializer in a graph of its own. A parser merges those graphs.

    Protobuf takes over ten times as long to serialise a large model in one piece.
    """

    def without(message: Any, name: str) -> Any:
        return type(message)(**{k.name: v for k, v in message.ListFields() if k.name != name})

    rest = without(model, "graph")
    rest.graph.CopyFrom(without(model.graph, "initializer"))
    yield rest.SerializeToString()
    for tensor in model.graph.initializer:
        data = tensor.SerializeToString()
        # The keys of the fields initializer and graph.
        head = b"\x2a" + _varint(len(data))
        yield b"\x3a" + _varint(len(head) + len(data)) + head
        yield data


def model_path(model: Model, folder: Path, *, is_for_target: bool = True) -> str:
    """A model in memory is written to the folder. The program tells its format by its bytes."""
    if isinstance(model, (str, os.PathLike)):
        return os.fspath(model)
    # A target gets the usual bytes, with any fields that this release of onnx does not know.
    is_split = not is_for_target and getattr(getattr(model, "graph", None), "initializer", None)
    with open(folder / "model", "wb") as file:
        file.writelines(_pieces_of(model) if is_split else [bytes_of(model)])
    return str(folder / "model")


def to_array(value: Any) -> np.ndarray:
    if hasattr(value, "detach"):  # a PyTorch tensor, which may be on a GPU or need gradients
        value = value.detach().cpu().resolve_conj()
        name = str(value.dtype).replace("torch.", "")
        if name in NAMES[NAMES.index("bfloat16") :]:
            data = value.flatten().contiguous().view(value.byte().dtype).numpy()
            typed: np.ndarray = data.view(dtype_of(NAMES.index(name)))
            return typed.reshape(tuple(value.shape))
    array = np.asarray(value)
    return array if array.dtype.isnative else array.astype(array.dtype.newbyteorder())


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _write_tensor(path: Path, array: np.ndarray) -> None:
    """Writes an ONNX TensorProto, since a .npy file cannot tell int4 from a float8."""
    data = pack(array)
    with open(path, "wb") as file:
        # The keys of the fields dims, data_type and raw_data.
        file.write(b"".join(b"\x08" + _varint(length) for length in array.shape))
        file.write(b"\x10" + _varint(number_of(array)) + b"\x4a" + _varint(len(data)))
        file.write(data)


def read_output(listed: Mapping[str, Any]) -> np.ndarray:
    """From an entry in the JSON of `eval`."""
    array: np.ndarray = np.load(listed["path"])
    if array.dtype.kind != "V":
        return array
    # ONNX spells these types without the underscore, and some without their suffix.
    fits = [name.replace("_", "").startswith(listed["type"]) for name in NAMES]
    return array.view(dtype_of(fits.index(True)))


class ModelFiles:
    """A model and its arrays, in a temporary folder."""

    def __init__(self, path: str, folder: Path, signature: str | None) -> None:
        self.path, self.folder, self._signature = path, folder, signature

    def _ports(self, role: str) -> list[Port]:
        file = self.path
        if os.path.isdir(file):  # in ONNX's test layout
            file += "/model.tflite" if os.path.exists(f"{file}/model.tflite") else "/model.onnx"
        description = describe(file, self._signature)
        return description.inputs if role == "input" else description.outputs

    def arguments(self, role: str, arrays: Arrays | FilePath | None) -> list[str]:
        """NAME=FILE for each array. `role` is "input" or "output"."""
        if arrays is None:
            return []
        if isinstance(arrays, (str, os.PathLike)):
            return [os.path.abspath(arrays)]
        if isinstance(arrays, (list, tuple)):
            names = [port.short_name for port in self._ports(role)]
            if len(arrays) != len(names):
                raise Error(f"{len(arrays)} arrays are given, but the model's {role}s are: {names}")
            arrays = dict(zip(names, arrays))
        if not isinstance(arrays, Mapping):
            raise TypeError(f"the {role}s must be a dict or a list, not {type(arrays).__name__}")
        arguments = []
        for k, (name, value) in enumerate(arrays.items()):
            path = self.folder / f"{role}_{k}.pb"
            try:
                _write_tensor(path, to_array(value))
            except (TypeError, ValueError) as error:
                raise Error(f"{role} '{name}': {error}") from None
            arguments.append(f"{name}={path}")
        return arguments
