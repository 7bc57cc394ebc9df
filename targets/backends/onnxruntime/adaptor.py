from __future__ import annotations

import ctypes
import os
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


class FallbackError(Exception):
    """The provider would leave some nodes to the CPU."""


def provider_of(options: dict[str, str]) -> str:
    wanted = options.get("provider", "CPU").lower()
    available: list[str] = ort.get_available_providers()
    for name in available:
        if name.lower() in (wanted, wanted + "executionprovider"):
            return name
    raise ValueError(f"this wheel has no provider {wanted}; it has {', '.join(available)}")


def start(options: dict[str, str]) -> str:
    provider_of(options)
    return str(ort.__version__)


def run_packed(session: Any, outputs: list[str], inputs: dict[str, np.ndarray]) -> list[np.ndarray]:
    """session.run cannot pass the types that NumPy lacks."""
    from opdiff_arrays import number_of, pack, unpack

    values = {}
    for name, array in inputs.items():
        values[name] = ort.OrtValue.ortvalue_from_shape_and_type(array.shape, number_of(array))
        data = pack(array)
        ctypes.memmove(values[name].data_ptr(), data, len(data))
    return [
        unpack(
            ctypes.string_at(v.data_ptr(), v.tensor_size_in_bytes()), v.element_type(), v.shape()
        )
        for v in session.run_with_ort_values(outputs, values)
    ]


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    settings = ort.SessionOptions()
    settings.graph_optimization_level = getattr(
        ort.GraphOptimizationLevel, LEVELS[options.get("opt", "all")]
    )
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    provider = provider_of(options)
    if provider != "CPUExecutionProvider":
        settings.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
    try:
        session = ort.InferenceSession(model, settings, providers=[provider], enable_fallback=0)
    except Exception as error:
        if "fallback to CPU EP" in str(error):
            raise FallbackError(f"{provider} leaves some nodes to the CPU") from error
        raise
    if session.get_providers()[0] != provider:
        raise FallbackError(f"{provider} did not start, and the CPU took its place")

    def run(inputs: dict[str, np.ndarray]) -> Any:
        if any(array.dtype.type.__module__ != "numpy" for array in inputs.values()):
            return run_packed(session, outputs, inputs)
        return session.run(outputs, inputs)

    return run
