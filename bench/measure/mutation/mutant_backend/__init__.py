"""A NumPy ONNX backend that is correct until a fault is planted in it.

MUTANT_ARITHMETIC names one of `arithmetic.STYLES` (default: blas), all of them correct.
MUTANT_FAULT names any of `faults.FAULTS`, separated by commas (default: none).
Both are read by each `prepare`.
"""

import os
from collections.abc import Mapping

import onnx

from .arithmetic import STYLES
from .faults import FAULTS
from .faults.compose import plant
from .graph import read_graph
from .session import Session


def supports_device(device: str) -> bool:
    return device == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU") -> Session:
    if not supports_device(device):
        raise ValueError(f"device {device!r} is not supported; use 'CPU'")
    style = _known("MUTANT_ARITHMETIC", os.environ.get("MUTANT_ARITHMETIC") or "blas", STYLES)
    names = filter(None, map(str.strip, os.environ.get("MUTANT_FAULT", "").split(",")))
    session, kernels = plant([_known("MUTANT_FAULT", name, FAULTS) for name in names])
    return session(read_graph(model), kernels, STYLES[style])


def _known(variable: str, name: str, choices: Mapping[str, object]) -> str:
    if name not in choices:
        raise ValueError(f"{variable}={name} is unknown; choose from {', '.join(choices)}")
    return name
