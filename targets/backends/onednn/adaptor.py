from __future__ import annotations

import ctypes
import os
from ctypes import byref, c_int, c_int64, c_void_p
from typing import Any, Callable

import numpy as np
import onnx

# From dnnl_types.h.
INFERENCE, FLOAT32, CPU, IN_ORDER, NEAREST, LINEAR = 96, 3, 1, 1, 0x2FFF0, 0x2FFF1
SRC, SRC_H, SRC_C, DST, DST_H, DST_C, W, R, PEEPHOLES, BIAS = 1, 2, 3, 17, 18, 19, 33, 34, 35, 41
DIRECTIONS = {b"forward": 0, b"reverse": 1, b"bidirectional": 2}
ROOM_FOR_A_DESCRIPTOR = 1 << 15


class Argument(ctypes.Structure):
    _fields_ = [("name", c_int), ("memory", c_void_p)]


def require(holds: object, what: str) -> None:
    if not holds:
        raise NotImplementedError(f"there is no mapping onto oneDNN for {what}")


class Library:
    def __init__(self, options: dict[str, str]) -> None:
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        self.dnnl = ctypes.CDLL(options.get("library", "libdnnl.so.2"))
        self.dnnl.dnnl_version.restype = ctypes.POINTER(c_int * 3)
        self.dnnl.dnnl_status2str.restype = ctypes.c_char_p
        self.version = ".".join(map(str, self.dnnl.dnnl_version().contents))
        if not self.version.startswith("2."):
            raise ValueError(f"the adaptor needs oneDNN 2, but the library is {self.version}")

    def call_backend(self, function: str, *arguments: Any) -> None:
        """Only an exception from within this call is the backend's own."""
        if status := getattr(self.dnnl, f"dnnl_{function}")(*arguments):
            raise RuntimeError(f"{function}: {self.dnnl.dnnl_status2str(status).decode()}")

    def describe(self, array: np.ndarray | None) -> Any:
        if array is None:
            return None
        layout = ctypes.create_string_buffer(ROOM_FOR_A_DESCRIPTOR)
        dims = (c_int64 * 12)(*array.shape)
        self.call_backend("memory_desc_init_by_strides", layout, array.ndim, dims, FLOAT32, None)
        return layout

    def run(self, kind: str, head: list[Any], arrays: dict[int, Any], *tail: int) -> None:
        """`arrays` are in the order in which the descriptor's function takes them."""
        made: list[tuple[str, c_void_p]] = []

        def make(what: str, *arguments: Any) -> c_void_p:
            handle = c_void_p()
            self.call_backend(f"{what}_create", byref(handle), *arguments)
            made.append((what, handle))
            return handle

        layouts = {name: self.describe(array) for name, array in arrays.items()}
        operation = ctypes.create_string_buffer(ROOM_FOR_A_DESCRIPTOR)
        self.call_backend(kind, operation, INFERENCE, *head, *layouts.values(), *tail)
        try:
            engine = make("engine", CPU, ctypes.c_size_t(0))
            primitive = make("primitive", make("primitive_desc", operation, None, engine, None))
            given = [
                Argument(name, make("memory", layouts[name], engine, c_void_p(array.ctypes.data)))
                for name, array in arrays.items()
                if array is not None
            ]
            stream = make("stream", engine, IN_ORDER)
            self.call_backend(
                "primitive_execute", primitive, stream, len(given), (Argument * len(given))(*given)
            )
            self.call_backend("stream_wait", stream)
        finally:
            for what, handle in reversed(made):
                self.call_backend(f"{what}_destroy", handle)


def recurrent(
    library: Library, lstm: bool, inputs: list[Any], settings: dict[str, Any]
) -> list[np.ndarray]:
    x, w, r, b, lengths, h, c, p = inputs
    defaults = [b"Sigmoid", b"Tanh", b"Tanh"][: 3 if lstm else 2] * len(r)
    for name, value in settings.items():
        is_mapped = name in ("hidden_size", "direction", "linear_before_reset")
        require(is_mapped or value in (0, defaults), name)
    require(lengths is None, "sequence_lens")
    require(x.size, "an empty sequence")
    directions, _, hidden = r.shape
    order = [0, 2, 3, 1] if lstm else [0, 1, 2]

    def by_gate(array: np.ndarray) -> np.ndarray:
        return array.reshape(1, directions, -1, hidden, *array.shape[2:])

    def weights(array: np.ndarray) -> np.ndarray:
        return by_gate(array)[:, :, order].transpose(0, 1, 4, 2, 3).copy()

    halves = by_gate(np.zeros((directions, 2 * r.shape[1]), np.float32) if b is None else b)
    bias = halves[:, :, order] + halves[:, :, [gate + len(order) for gate in order]]
    kind = "lstm_forward_desc_init_v2" if lstm else "gru_forward_desc_init"
    if settings.get("linear_before_reset"):
        kind, bias = "lbr_" + kind, np.concatenate([bias[:, :, :2], halves[:, :, [2, 5]]], axis=2)
    zeros = np.zeros((directions, x.shape[1], hidden), np.float32)
    y = np.empty((*x.shape[:2], directions * hidden), np.float32)
    arrays = {
        SRC: x,
        SRC_H: (zeros if h is None else h)[None],
        SRC_C: (zeros if c is None else c)[None],
        W: weights(w),
        R: weights(r),
        PEEPHOLES: None if p is None else by_gate(p)[:, :, [0, 2, 1]].copy(),
        BIAS: bias.copy(),
        DST: y,
        DST_H: (new_h := np.empty_like(zeros))[None],
        DST_C: (new_c := np.empty_like(zeros))[None],
    }
    for argument in [] if lstm else [SRC_C, PEEPHOLES, DST_C]:
        del arrays[argument]
    library.run(kind, [DIRECTIONS[settings.get("direction", b"forward")]], arrays, 0)
    return [y.reshape(*x.shape[:2], directions, hidden).transpose(0, 2, 1, 3), new_h, new_c]


def resample(library: Library, inputs: list[Any], settings: dict[str, Any]) -> list[np.ndarray]:
    x, _, scales, sizes = inputs[:4]
    mode = settings.get("mode", b"nearest")
    require(mode != b"cubic" and not settings.get("antialias"), "cubic or antialias")
    coordinates = settings.get("coordinate_transformation_mode", b"half_pixel")
    require(coordinates == b"half_pixel", "coordinates but half_pixel")
    rounding = settings.get("nearest_mode")
    require(
        mode == b"linear" or rounding == b"round_prefer_ceil", "nearest_mode but round_prefer_ceil"
    )
    require(settings.get("keep_aspect_ratio_policy", b"stretch") == b"stretch", "an aspect policy")
    lengths = np.array(x.shape, np.float64)
    axes = settings.get("axes", slice(None))
    lengths[axes] = lengths[axes] * scales if sizes is None else sizes
    require((lengths % 1 == 0).all(), "a scale that gives no whole length")
    y = np.empty(lengths.astype(int), np.float32)
    require(
        3 <= x.ndim <= 5 and x.shape[:2] == y.shape[:2],
        "other axes than 1 to 3 after the first two",
    )
    if y.size:
        head = [LINEAR if mode == b"linear" else NEAREST, None]
        library.run("resampling_forward_desc_init", head, {SRC: x, DST: y})
    return [y]


def start(options: dict[str, str]) -> str:
    return Library(options).version


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    library, proto = Library(options), onnx.load_from_string(model)
    require(len(proto.graph.node) == 1, "several nodes")
    node = proto.graph.node[0]
    require(node.op_type in ("LSTM", "GRU", "Resize"), node.op_type)
    require(node.op_type != "Resize" or proto.opset_import[0].version > 10, "Resize of opset 10")
    settings = {each.name: onnx.helper.get_attribute_value(each) for each in node.attribute}
    settings.pop("output_sequence", None)
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in proto.graph.initializer}

    def run(given: dict[str, np.ndarray]) -> list[np.ndarray]:
        inputs: list[Any] = [
            {**constants, **given}.get(name) for name in [*node.input, *[""] * 8][:8]
        ]
        require(inputs[0].dtype == np.float32, "data but float32")
        if node.op_type == "Resize":
            return resample(library, inputs, settings)
        results = recurrent(library, node.op_type == "LSTM", inputs, settings)
        return [results[list(node.output).index(name)] for name in outputs]

    return run
