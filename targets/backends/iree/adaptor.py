from __future__ import annotations

import importlib.metadata
import os
import signal
import subprocess
import sys
from typing import Any, Callable

import numpy as np
import onnx
from iree import runtime
from iree.compiler import ir
from iree.compiler.extras import onnx_importer
from iree.compiler.tools.binaries import find_tool

FLAGS = [
    "--iree-input-type=onnx",
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    # By default, the compiled function would take and return float32 in place of float64.
    "--iree-input-demote-f64-to-f32=false",
    "--mlir-disable-threading",
]


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


def start(options: dict[str, str]) -> str:
    return importlib.metadata.version("iree-base-compiler")


def import_model(model: onnx.ModelProto) -> str:
    info = onnx_importer.ModelInfo(model)
    module = info.create_module(context=ir.Context()).operation
    onnx_importer.NodeImporter.define_function(info.main_graph, module).import_all()
    module.verify()
    return str(module.get_asm())


def compile_module(source: str, program: str) -> bytes:
    done = subprocess.run([program, "-", *FLAGS], input=source.encode(), capture_output=True)
    log = done.stderr.decode(errors="replace")
    if done.returncode < 0:
        # The compiler is part of the backend, so its crash ends this process in the same way.
        print("iree-compile crashed:", log[:1500], file=sys.stderr, flush=True)
        if -done.returncode != signal.SIGKILL:
            signal.signal(-done.returncode, signal.SIG_DFL)
        os.kill(os.getpid(), -done.returncode)
    if done.returncode != 0:
        raise RuntimeError(next((line for line in log.splitlines() if "error: " in line), log))
    return done.stdout


def to_array(result: Any, declared: np.dtype[Any]) -> np.ndarray:
    array = np.array(result.to_host())
    # IREE's integers have no sign.
    is_unsigned = (declared.kind, declared.itemsize) == ("u", array.itemsize)
    return array.view(declared) if is_unsigned and array.dtype.kind == "i" else array


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    proto = onnx.shape_inference.infer_shapes(onnx.load_from_string(model), data_prop=True)
    proto.graph.name = "main"
    stored = {tensor.name for tensor in proto.graph.initializer}
    names = [port.name for port in proto.graph.input if port.name not in stored]
    numbers = [port.type.tensor_type.elem_type for port in proto.graph.output]
    source = call_backend(import_model, proto)
    compiled = call_backend(compile_module, source, find_tool("iree-compile"))
    context = runtime.SystemContext(config=runtime.Config("local-sync"))
    module = call_backend(runtime.VmModule.copy_buffer, context.instance, compiled)
    call_backend(context.add_vm_module, module)
    main = context.modules[module.name]["main"]

    def run(inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
        if set(inputs) != set(names):
            raise NotImplementedError("the adaptor cannot override an initializer in IREE")
        arrays = [runtime.asdevicearray(context.config.device, inputs[name]) for name in names]
        results = call_backend(main, *arrays)
        return [
            to_array(result, onnx.helper.tensor_dtype_to_np_dtype(number))
            for result, number in zip([results] if len(numbers) == 1 else results, numbers)
        ]

    return run
