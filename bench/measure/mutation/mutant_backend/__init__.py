"""A NumPy ONNX backend that is correct until a fault is planted in it.

MUTANT_ARITHMETIC names one of `arithmetic.STYLES` (default: blas), all of them correct.
MUTANT_FAULT names one of `faults.FAULTS` (default: none). Both are read by each `prepare`.
"""

import os
from collections.abc import Mapping

import onnx

from .arithmetic import STYLES
from .faults import FAULTS
from .graph import read_graph
from .ops import KERNELS
from .session import Session


def supports_device(device: str) -> bool:
    return device == "CPU"


def prepare(model: onnx.ModelProto, device: str = "CPU") -> Session:
    if not supports_device(device):
        raise ValueError(f"device {device!r} is not supported; use 'CPU'")
    arithmetic = STYLES[_choice("MUTANT_ARITHMETIC", STYLES) or "blas"]
    session, kernels = Session, dict(KERNELS)
    if name := _choice("MUTANT_FAULT", FAULTS):
        override = FAULTS[name].override
        if issubclass(override, Session):
            session = override
        else:
            kernels.update(dict.fromkeys(override.op_types, override))
    return session(read_graph(model), kernels, arithmetic)


def _choice(variable: str, choices: Mapping[str, object]) -> str:
    name = os.environ.get(variable, "")
    if name and name not in choices:
        raise ValueError(f"{variable}={name} is unknown; choose from {', '.join(choices)}")
    return name
