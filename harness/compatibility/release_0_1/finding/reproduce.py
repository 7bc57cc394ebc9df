"""Shows the fault in finding.json with the backend's own package alone.

It exits with 0 if the backend is right.
"""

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


def show_fault() -> int:
    import contextlib
    import ctypes
    import faulthandler
    import json
    from pathlib import Path

    import numpy as np

    # Fill new memory with a pattern (glibc's M_PERTURB), so that unwritten outputs show.
    with contextlib.suppress(AttributeError):
        ctypes.CDLL(None).mallopt(-6, 0xA5)
    folder = Path(__file__).parent
    finding = json.loads((folder / "finding.json").read_bytes())

    def array(name: str, onnx_type: int) -> np.ndarray:
        values: np.ndarray = np.load(folder / "arrays" / f"{name}.npy")
        if values.dtype.kind != "V":
            return values
        from opdiff_arrays import dtype_of

        return values.view(dtype_of(onnx_type))

    def fault_in(actual: np.ndarray, expected: np.ndarray, limits: Path) -> str:
        if not actual.dtype.isnative:
            actual = actual.astype(actual.dtype.newbyteorder())
        if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
            return f"{actual.dtype}{actual.shape} should be {expected.dtype}{expected.shape}"
        if limits.exists():
            low, high = np.load(limits)
            values = actual.astype(np.float64).ravel()
            wrong = np.isfinite(low) & ~((low <= values) & (values <= high))
        else:
            got, wanted = (np.frombuffer(a.tobytes(), np.uint8) for a in (actual, expected))
            wrong = (got != wanted).reshape(-1, actual.itemsize).any(axis=1)
        if not wrong.any():
            return ""
        return (
            f"{wrong.sum()} of {wrong.size} values, at {np.flatnonzero(wrong)[:8]}\n"
            f"  actual   {actual.ravel()[wrong][:8]}\n  expected {expected.ravel()[wrong][:8]}"
        )

    print("version", start(finding["options"]), "- reported:", ascii(finding["cause"]), flush=True)
    faulthandler.dump_traceback_later(finding["timeout"] * (finding["calls"] + 1), exit=True)
    names = [port["name"] for port in finding["outputs"]]
    run = load((folder / finding["model"]).read_bytes(), names, finding["options"])
    faults = [
        f"node {node} of subgraph {subgraph} runs on the CPU"
        for subgraph, node, _, delegated in getattr(run, "placement", [])
        if not delegated and finding["outcome"] == "fallback"
    ]
    for call in range(finding["calls"]):
        inputs = {
            port["name"]: array(f"call{call}_input{k}", port["type"])
            for k, port in enumerate(finding["inputs"])
        }
        if (outputs := run(inputs)) is None:  # a compiler computes nothing
            continue
        if len(outputs) != len(names):
            faults.append(f"call {call}: {len(outputs)} outputs should be {len(names)}")
            continue
        for k, port in enumerate(finding["outputs"]):
            # The reference lacks an operator, and the fault is that the model does not run.
            if not (folder / "arrays" / f"call{call}_expected{k}.npy").exists():
                continue
            expected = array(f"call{call}_expected{k}", port["type"])
            limits = folder / "arrays" / f"call{call}_limits{k}.npy"
            if fault := fault_in(np.asarray(outputs[k]), expected, limits):
                faults.append(f"call {call}, output {port['name']!a}: {fault}")
    del run
    print("\n".join(f"WRONG: {fault}" for fault in faults) or "Every output is right.")
    return 1 if faults else 0


if __name__ == "__main__":
    try:
        status = show_fault()
    except SystemExit:
        print("The backend ends the process.")
        status = 1
    raise SystemExit(status)
