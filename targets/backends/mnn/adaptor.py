from __future__ import annotations

import ctypes
import os
import re
import signal
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, Callable, cast

# The converter's own module. MNN.tools wraps it, but installs a package and sends telemetry.
import _tools
import MNN
import numpy as np
import onnx

# The types that MNN's bindings take, each with the type that MNN holds it in.
HELD_AS = {
    "float32": ("float32", MNN.expr.float),
    "int32": ("int32", MNN.expr.int),
    "int64": ("int32", MNN.expr.int),
    "bool": ("int32", MNN.expr.int),
    "uint8": ("uint8", MNN.expr.uint8),
}
# What the converter prints about every model, and the time and line before each message.
PROGRESS = re.compile(
    r"(Start to|ONNX Model|Check The Model|Converted|The device|CPU Group|Don't has bizCode).*\n"
    r"|\[[\d:]+\] \S*:\d+: "
)


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def refuse(message: str) -> None:
    raise RuntimeError(message)


def start(options: dict[str, str]) -> str:
    return str(MNN.version())


def run_converter(folder: Path) -> int:
    """Returns a wait status. It keeps weights in a file of a fixed name in the current folder, so
    it runs in a process and a folder of its own. It prints its errors, and raises none."""
    if child := os.fork():
        return os.waitpid(child, 0)[1]
    try:
        os.chdir(folder)
        os.dup2(os.open("log", os.O_WRONLY | os.O_CREAT), 1)
        _tools.mnnconvert("mnnconvert -f ONNX --modelFile m.onnx --MNNModel m.mnn".split())
        ctypes.CDLL(None).fflush(None)
    finally:
        os._exit(0)


def convert(model: bytes) -> BinaryIO:
    """The file is open but already deleted, so that a crash leaves nothing behind."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "m.onnx").write_bytes(model)
        status = run_converter(folder)
        said = PROGRESS.sub("", (folder / "log").read_text(errors="replace")).strip()
        if status == 0 and (folder / "m.mnn").exists():
            return (folder / "m.mnn").open("rb")
    if os.WIFSIGNALED(status):
        # The converter is part of the backend, so its crash ends this process in the same way.
        if os.WTERMSIG(status) != signal.SIGKILL:
            signal.signal(os.WTERMSIG(status), signal.SIG_DFL)
        os.kill(os.getpid(), os.WTERMSIG(status))
    return cast(BinaryIO, call_backend(refuse, said or "the converter wrote no model"))


def to_variable(array: np.ndarray) -> Any:
    if array.dtype.name not in HELD_AS:
        raise NotImplementedError(f"MNN's Python bindings cannot pass {array.dtype}")
    held, kind = HELD_AS[array.dtype.name]
    values = array.astype(held, order="C", copy=False)
    if array.dtype == np.int64 and not np.array_equal(values, array):
        raise NotImplementedError("MNN takes int64 as int32, and an input does not fit in that")
    return MNN.expr.const(values, list(array.shape), MNN.expr.NCHW, kind)


def to_array(variable: Any, declared: np.dtype[Any]) -> np.ndarray:
    if declared.name not in HELD_AS:
        raise NotImplementedError(f"MNN's Python bindings cannot return {declared}")
    if variable.data_format == MNN.expr.NC4HW4:
        variable = call_backend(MNN.expr.convert, variable, MNN.expr.NCHW)
    if 0 in variable.shape:
        return np.empty(variable.shape, declared)
    values = np.array(call_backend(variable.read)).reshape(variable.shape)
    return values.astype(declared) if values.dtype == HELD_AS[declared.name][0] else values


def output_types(model: bytes) -> dict[str, np.dtype[Any]]:
    """An int32 result of MNN may stand for int64 or bool, so only the model has the type."""
    ports = onnx.load_from_string(model).graph.output
    if not all(port.type.tensor_type.elem_type for port in ports):
        ports = onnx.shape_inference.infer_shapes(model).graph.output
    numbers = {port.name: port.type.tensor_type.elem_type for port in ports}
    if not all(numbers.values()):
        raise NotImplementedError("the adaptor for MNN needs the type of every output")
    return {name: onnx.helper.tensor_dtype_to_np_dtype(number) for name, number in numbers.items()}


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    graph = onnx.load_from_string(model).graph
    stored = {tensor.name for tensor in graph.initializer}
    names = [port.name for port in graph.input if port.name not in stored]
    types = output_types(model)
    threads = int(options.get("threads", 1))
    runtime = MNN.nn.create_runtime_manager(
        ({"backend": "CPU", "precision": "high", "numThread": threads},)
    )
    with convert(model) as converted:
        file = f"/dev/fd/{converted.fileno()}"
        net = call_backend(
            MNN.nn.load_module_from_file, file, names, outputs, runtime_manager=runtime
        )

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        if set(inputs) != set(names):
            raise NotImplementedError("the adaptor cannot override an initializer in MNN")
        results = call_backend(net.forward, [to_variable(inputs[name]) for name in names])
        if len(results) != len(outputs):
            call_backend(refuse, "forward returns no outputs")
        return [to_array(result, types[name]) for name, result in zip(outputs, results)]

    return run
