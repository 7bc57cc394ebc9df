"""Runs `opdiff fix` on real faults, and confirms each result with the backend's own package.

A model counts as mended if the package is wrong on it, and right on the file that `fix` wrote.
The right outputs are those of ONNX Runtime without its optimiser, or of LiteRT's reference kernels.
"""

import json
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import onnx

from .options import chosen, parser_for
from .own_package import Inputs
from .processes import measure

HERE = Path(__file__).resolve().parent
PLANTED = f"onnx-backend:module={HERE / 'planted'},python={sys.executable}"
# A share of the largest output. Integers must be equal.
TOLERANCE = 2e-6
TARGETS_OF_FOLDERS = {
    "layer_norm_keepdims0": "onnxruntime",
    "pad_average_pool": "onnxruntime@1.20.1",
    "average_pool_ceil_divisor": "onnxruntime@1.25.1",
    "average_pool_from_torch": "openvino:precision=f32",
    "int64_div": "openvino:precision=f32",
    "int64_pow": "openvino:precision=f32",
    "conv_transpose_same_shape": "openvino@2025.3.0:precision=f32",
    "conv_same_lower": "opencv@5.0.0.93",
    "conv_same_large_stride": "litert@2.0.3",
}
# `fix` sees none of these shapes, so they show that the lengths are still symbolic.
CRNN_SHAPES = [(1, 1, 32, 100), (3, 1, 32, 37)]


@dataclass
class Fault:
    given: Path  # to `fix`
    model: Path
    target: str
    calls: list[Inputs]
    variables: dict[str, str] = field(default_factory=dict)


def fault_in(folder: Path, target: str) -> Fault:
    (model,) = folder.glob("model.*")
    files = sorted(folder.glob("test_data_set_0/input_*.pb"))
    arrays = [onnx.numpy_helper.to_array(onnx.load_tensor(str(file))) for file in files]
    names = [file.stem for file in files]
    if model.suffix == ".onnx":
        names = [port.name for port in onnx.load(model).graph.input]
    return Fault(folder, model, target, [dict(zip(names, arrays, strict=True))])


def all_faults(models: Path, backends: Path) -> dict[str, Fault]:
    random = np.random.default_rng(0)

    def calls(*shapes: tuple[int, ...]) -> list[Inputs]:
        return [{"x": random.uniform(-1, 1, shape).astype("f")} for shape in shapes]

    faults = {name: fault_in(backends / name, each) for name, each in TARGETS_OF_FOLDERS.items()}
    transformer, crnn = models / "torch_transformer.onnx", models / "torch_crnn.onnx"
    faults["torch_transformer"] = Fault(transformer, transformer, "opencv", calls((1, 16, 64)))
    for name in ("lstm_loses_its_recurrent_bias", "lstm_has_float16_weights"):
        faults[name] = Fault(crnn, crnn, PLANTED, calls(*CRNN_SHAPES), {"PLANTED_FAULT": name})
    return faults


class Packages:
    """Runs models in the environments that opdiff installs."""

    def __init__(self, opdiff: Path, folder: Path) -> None:
        self.opdiff, self.folder = opdiff, folder

    def python_of(self, target: str) -> str:
        if target == PLANTED:
            return sys.executable
        run = measure([self.opdiff, "targets", "install", target, "--json"])
        return str(json.loads(run.stdout)["python"])

    def outputs(
        self, python: str, backend: str, model: Path, inputs: Inputs, variables: dict[str, str]
    ) -> list[np.ndarray] | None:
        """None if the package refuses the model or crashes."""
        files = [self.folder / "inputs.npz", self.folder / "outputs.npz"]
        np.savez(files[0], allow_pickle=False, **inputs)
        run = measure([python, HERE / "own_package.py", backend, model, *files], variables)
        return None if run.status else list(np.load(files[1]).values())

    def errors(self, fault: Fault, models: list[Path]) -> list[float]:
        """Each model's worst error over the fault's calls."""
        is_onnx = fault.model.suffix == ".onnx"
        host = self.python_of("onnxruntime" if is_onnx else "litert")
        kernels = "onnxruntime-unoptimised" if is_onnx else "litert-reference"
        python, backend = self.python_of(fault.target), re.split("[@:]", fault.target)[0]
        worst = [0.0] * len(models)
        for inputs in fault.calls:
            right = self.outputs(host, kernels, fault.model, inputs, {})
            if right is None:
                raise SystemExit(f"{kernels} cannot run {fault.model}")
            for k, model in enumerate(models):
                got = self.outputs(python, backend, model, inputs, fault.variables)
                worst[k] = max(worst[k], error_of(got, right))
        return worst


def error_of(outputs: list[np.ndarray] | None, right: list[np.ndarray]) -> float:
    """Infinite for a failure, a wrong shape, a NaN or a wrong integer."""
    if outputs is None or [each.shape for each in outputs] != [each.shape for each in right]:
        return np.inf
    errors = [
        np.abs(own - other).max() / np.abs(other).max()
        if other.dtype.kind == "f"
        else (0 if np.array_equal(own, other) else np.inf)
        for own, other in zip(outputs, right, strict=True)
    ]
    return float(np.nan_to_num(errors, nan=np.inf, posinf=np.inf).max())


def is_mended(name: str, fault: Fault, packages: Packages) -> bool:
    fixed = packages.folder / f"{name}{fault.model.suffix}"
    command = ["fix", str(fault.given), "-t", fault.target, "-o", str(fixed), "--json"]
    run = measure([packages.opdiff, *command], fault.variables)
    if run.status not in (0, 1):
        raise SystemExit(f"{name}: {run.error()}")
    report = json.loads(run.stdout)
    before, after = packages.errors(fault, [fault.model, fixed])
    mended = run.status == 0 and not report["interface_changes"] and after <= TOLERANCE < before
    rewrites = sorted({", then ".join(step["rewrites"]) for step in report["fixed"]})
    cells = [name, "yes" if mended else "no", "; ".join(rewrites), f"{before:.1e}", f"{after:.1e}"]
    print("|", " | ".join([*cells, f"{run.cpu_seconds:.1f}"]), "|", flush=True)
    return mended


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("backends", type=Path, help="a folder of models in ONNX's test layout")
    arguments = parser.parse_args()
    faults = all_faults(arguments.models, arguments.backends)
    names = chosen(faults, arguments.only)
    print("| Fault | Mended | By | Error before | Error after | CPU seconds |")
    print("|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        packages = Packages(arguments.opdiff, Path(folder))
        mended = sum(is_mended(name, faults[name], packages) for name in names)
    print(f"\n{mended} of {len(names)} are mended.")


if __name__ == "__main__":
    main()
