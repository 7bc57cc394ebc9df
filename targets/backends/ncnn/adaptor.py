from __future__ import annotations

import importlib.metadata
import importlib.util
import os
import re
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any, BinaryIO, Callable, cast

import ncnn
import numpy as np
import onnx

NARROW_ARITHMETIC = "fp16_packed fp16_storage fp16_arithmetic bf16_packed bf16_storage".split()
# pnnx says this, and then still writes a model and exits with 0.
UNSUPPORTED = re.compile(r".*(?:unsupported|not supported|fallback to reduce).*")
# pnnx's script and its own graph, and ncnn's parameters and weights.
WRITTEN = ("m_ncnn.py", "m.pnnx.param", "m.ncnn.param", "m.ncnn.bin")
# These layers only hand on a tensor, wherever it is.
COMPUTE_NOTHING = ("Input", "Split", "Noop", "MemoryData")


class FallbackError(Exception):
    """A layer has no Vulkan kernel."""


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def refuse(message: str) -> None:
    """ncnn returns a status, and pnnx prints its errors."""
    raise RuntimeError(message)


def pnnx_program() -> Path:
    """Found without an import, since the package around the program imports torch."""
    package = importlib.util.find_spec("pnnx")
    if not package or not package.origin:
        raise ImportError("ncnn's converter is missing: pip install --no-deps pnnx")
    return Path(package.origin).with_name("pnnx")


def start(options: dict[str, str]) -> str:
    pnnx_program()
    version = f"{ncnn.__version__} with pnnx {importlib.metadata.version('pnnx')}"
    if options.get("device") != "vulkan":
        return version
    if ncnn.get_gpu_count() == 0:
        raise RuntimeError(
            "ncnn finds no Vulkan device. Install the Vulkan loader and your GPU's driver. Without "
            "a GPU, install the software driver lavapipe: Debian's mesa-vulkan-drivers, or "
            "conda-forge's mesa-lavapipe and libvulkan-loader"
        )
    return f"{version} on {ncnn.get_gpu_info(ncnn.get_default_gpu_index()).device_name()}"


def convert(model: bytes, shapes: list[tuple[int, ...]]) -> list[BinaryIO]:
    """Gives the files in WRITTEN. They are open but already deleted, so that a crash leaves nothing
    behind."""
    command = [str(pnnx_program()), "m.onnx", "fp16=0"]
    if shapes:
        command.append("inputshape=" + ",".join(str(list(s)).replace(" ", "") for s in shapes))
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "m.onnx").write_bytes(model)
        done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        log = done.stdout.decode(errors="replace").strip()
        complaint = UNSUPPORTED.search(log.partition("pass_level1")[2])
        files = [Path(folder, name) for name in WRITTEN]
        if done.returncode == 0 and not complaint and all(map(Path.exists, files)):
            return [file.open("rb") for file in files]
    if done.returncode < 0:
        # The converter is part of the backend, so its crash ends this process in the same way.
        print("pnnx crashed in" + log.rpartition("#" * 13)[2], file=sys.stderr, flush=True)
        if -done.returncode != signal.SIGKILL:
            signal.signal(-done.returncode, signal.SIG_DFL)
        os.kill(os.getpid(), -done.returncode)
    said = complaint[0] if complaint else log.rpartition("\n")[2]
    return cast("list[BinaryIO]", call_backend(refuse, f"pnnx: {said}"))


def batch_axes(script: str, pattern: str) -> dict[str, int | None]:
    """pnnx guesses each tensor's batch axis, and says it only in the script that it writes."""
    axes = {}
    for line in re.findall(pattern, script):
        axis = re.search(r"(?:batch_index=|squeeze\()(\d)\)", line[1])
        axes[line[0]] = int(axis[1]) if axis else None
    return axes


def output_shapes(graph: str) -> list[tuple[int, ...] | None]:
    """A Mat cannot have every rank, so only pnnx's graph has the rank. None if it is unknown."""
    found = [re.search(r"=\(([\d,]*)\)", line) for line in re.findall(r"pnnx.Output .*", graph)]
    return [tuple(map(int, re.findall(r"\d+", each[1]))) if each else None for each in found]


def with_unit_axes(array: np.ndarray, shape: tuple[int, ...] | None) -> np.ndarray:
    """A rank that differs only by axes of length 1 is no fault."""
    if shape is None or len(shape) == array.ndim:
        return array
    return (
        array.reshape(shape)
        if array.squeeze().shape == tuple(n for n in shape if n != 1)
        else array
    )


class Network:
    """A model that pnnx converted for inputs of fixed shapes."""

    def __init__(self, model: bytes, shapes: list[tuple[int, ...]], options: dict[str, str]):
        self.net = ncnn.Net()
        self.net.opt.num_threads = int(options.get("threads", 1))
        self.net.opt.use_vulkan_compute = options.get("device") == "vulkan"
        for name in NARROW_ARITHMETIC:
            if hasattr(self.net.opt, f"use_{name}"):
                setattr(self.net.opt, f"use_{name}", False)
        python, graph, parameters, weights = convert(model, shapes)
        with python, graph, parameters, weights:
            script = python.read().decode()
            self.shapes = output_shapes(graph.read().decode())
            for step, file in ("load_param", parameters), ("load_model", weights):
                if call_backend(getattr(self.net, step), f"/dev/fd/{file.fileno()}") != 0:
                    call_backend(refuse, f"{step} fails")
        self.inputs = batch_axes(script, r'ex\.input\("(in\d+)", (.*)')
        self.outputs = batch_axes(script, r"out\.append\(.*\b(out\d+)(.*)")
        # Older releases have no batches, and leave the axis out.
        self.has_batches = "batch_index" in script
        if options.get("device") == "vulkan":
            on_cpu = [each.type for each in self.net.layers() if not each.support_vulkan]
            if on_cpu := sorted(set(on_cpu).difference(COMPUTE_NOTHING)):
                raise FallbackError(f"ncnn runs {on_cpu[0]} on the CPU")

    def to_mat(self, array: np.ndarray, axis: int | None) -> Any:
        if array.size == 0 or not 1 <= array.ndim - (axis is not None) <= 4:
            raise NotImplementedError("an ncnn.Mat holds 1 to 4 axes and a batch, none empty")
        if axis is None:
            return ncnn.Mat(array).clone()
        if self.has_batches:
            return ncnn.Mat(array, batch_index=axis).clone()
        if array.shape[axis] != 1:
            raise NotImplementedError("this release of ncnn takes one sample at a time")
        return ncnn.Mat(array.squeeze(axis)).clone()

    def to_array(self, mat: Any, axis: int | None, shape: tuple[int, ...] | None) -> np.ndarray:
        if mat.empty():
            raise NotImplementedError("ncnn returns an empty Mat, which has no shape")
        if axis is None and self.has_batches and mat.n > 1:
            # pnnx loses the batch axis of some outputs, such as an LSTM's states.
            arrays = [np.array(mat.numpy(batch_index=k)) for k in range(mat.dims + 1)]
            fitting = [array for array in arrays if array.shape == shape]
            if not fitting or any(array.tobytes() != fitting[0].tobytes() for array in fitting):
                raise NotImplementedError("pnnx does not say which axis of an output is the batch")
            return fitting[0]
        if axis is not None and self.has_batches:
            return np.array(mat.numpy(batch_index=axis))
        return np.array(mat) if axis is None else np.expand_dims(np.array(mat), axis)

    def run(self, arrays: list[np.ndarray], output_count: int) -> list[np.ndarray]:
        counts = {output_count, len(self.outputs), len(self.shapes)}
        if len(arrays) != len(self.inputs) or len(counts) > 1:
            raise NotImplementedError("the adaptor cannot match pnnx's inputs and outputs")
        results = []
        with self.net.create_extractor() as extractor:
            for (name, axis), array in zip(self.inputs.items(), arrays):
                call_backend(extractor.input, name, self.to_mat(array, axis))
            for (name, axis), shape in zip(self.outputs.items(), self.shapes):
                status, mat = call_backend(extractor.extract, name)
                if status != 0:
                    call_backend(refuse, f"extract returns {status}")
                results.append(with_unit_axes(self.to_array(mat, axis, shape), shape))
        return results


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    graph = onnx.load_from_string(model).graph
    stored = {tensor.name for tensor in graph.initializer}
    ports = [port for port in graph.input if port.name not in stored]
    if any(p.type.tensor_type.elem_type != onnx.TensorProto.FLOAT for p in [*ports, *graph.output]):
        raise NotImplementedError("the adaptor passes only float32 to and from ncnn")
    # With symbolic lengths, the model is converted for the shapes of each call.
    is_fixed = all(
        port.type.tensor_type.HasField("shape")
        and all(axis.HasField("dim_value") for axis in port.type.tensor_type.shape.dim)
        for port in ports
    )
    networks = {"[]": Network(model, [], options)} if is_fixed else {}

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        if len(inputs) != len(ports):
            raise NotImplementedError("the adaptor cannot override an initializer in ncnn")
        arrays = [inputs[port.name] for port in ports]
        shapes = [] if is_fixed else [array.shape for array in arrays]
        if str(shapes) not in networks:
            networks[str(shapes)] = Network(model, shapes, options)
        results = networks[str(shapes)].run(arrays, len(graph.output))
        named = {port.name: array for port, array in zip(graph.output, results)}
        return [named[name] for name in outputs]

    return run
