from __future__ import annotations

import contextlib
import ctypes
import functools
import os
import re
from typing import Any, Callable

import numpy as np

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime as ort

LEVELS = {
    "none": "ORT_DISABLE_ALL",
    "basic": "ORT_ENABLE_BASIC",
    "extended": "ORT_ENABLE_EXTENDED",
    "all": "ORT_ENABLE_ALL",
}
# Its names for the types that NumPy lacks.
PACKED_TYPE = re.compile(r"tensor\((bfloat16|float[468]e\w+|u?int[24])\)")
PASSES_RAW_BITS = True
# y = Identity(x), for float32 in opset 13.
SMALLEST_MODEL = bytes.fromhex(
    "08073a2b0a100a017812017922084964656e746974791201675a090a0178"
    "12040a02080162090a017912040a02080142040a00100d"
)


class FallbackError(Exception):
    """The provider would leave some nodes to the CPU."""


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


@functools.lru_cache(maxsize=None)
def provider_named(wanted: str) -> str:
    available: list[str] = ort.get_available_providers()
    for name in available:
        if name.lower() in (wanted, wanted + "executionprovider"):
            return name
    raise ValueError(f"this wheel has no provider {wanted}; it has {', '.join(available)}")


def start(options: dict[str, str]) -> str:
    provider_named(options.get("provider", "CPU").lower())
    return str(ort.__version__)


def warm_up(options: dict[str, str]) -> None:
    """The first session costs as much as ten cases. A device's state would not survive a fork."""
    if "provider" not in options:
        with contextlib.suppress(Exception):
            load(SMALLEST_MODEL, ["y"], options)


def run_packed(session: Any, outputs: list[str], inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    """session.run cannot pass the types that NumPy lacks."""
    from opdiff_arrays import NAMES, number_of, pack, packed_size, unpack

    values = {}
    for name, array in inputs.items():
        if array.dtype.type.__module__ == "numpy":
            values[name] = ort.OrtValue.ortvalue_from_numpy(array)
            continue
        if tuple(map(int, ort.__version__.split(".")[:2])) < (1, 20):
            kind = NAMES[number_of(array)]
            raise NotImplementedError(f"ONNX Runtime's bindings take {kind} only from 1.20")
        values[name] = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, number_of(array))
        data = pack(array)
        ctypes.memmove(values[name].data_ptr(), data, len(data))
    results = []
    for name, value in zip(outputs, call_backend(session.run_with_ort_values, outputs, values)):
        if not value.is_tensor() or NAMES[value.element_type()] == "string":
            raise NotImplementedError(f"the model ran, but its output '{name}' has no numbers")
        number, shape = value.element_type(), value.shape()
        data = ctypes.string_at(value.data_ptr(), packed_size(number, shape))
        results.append(unpack(data, number, shape))
    return results


@functools.lru_cache(maxsize=None)
def settings_for(level: str, provider: str, threads: int) -> Any:
    settings = ort.SessionOptions()
    settings.graph_optimization_level = getattr(ort.GraphOptimizationLevel, LEVELS[level])
    settings.intra_op_num_threads = threads
    settings.log_severity_level = 4
    if provider != "CPUExecutionProvider":
        settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    return settings


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    provider = provider_named(options.get("provider", "CPU").lower())
    settings = settings_for(options.get("opt", "all"), provider, int(options.get("threads", 1)))
    try:
        session = call_backend(
            ort.InferenceSession, model, settings, providers=[provider], enable_fallback=0
        )
    except Exception as error:
        if "fallback to CPU EP" in str(error):
            raise FallbackError(f"{provider} leaves some nodes to the CPU") from error
        raise
    if session.get_providers()[0] != provider:
        raise FallbackError(f"{provider} did not start, and the CPU took its place")
    gives_packed = any(PACKED_TYPE.fullmatch(port.type) for port in session.get_outputs())

    def run(inputs: dict[str, np.ndarray]) -> Any:
        if gives_packed or any(array.dtype.type.__module__ != "numpy" for array in inputs.values()):
            return run_packed(session, outputs, inputs)
        return call_backend(session.run, outputs, inputs)

    return run
