"""ONNX Runtime with a planted fault, for the target `onnx-backend:module=THIS_FOLDER`.

The variable PLANTED_FAULT names the fault. Without it, the backend is correct.
"""

import os

import numpy as np
import onnx

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
import onnxruntime

from . import faults, held_out, recurrent

FAULTS = faults.FAULTS | held_out.FAULTS | recurrent.FAULTS


class Session:
    def __init__(self, model: onnx.ModelProto) -> None:
        settings = onnxruntime.SessionOptions()
        settings.intra_op_num_threads = 1
        settings.log_severity_level = 4
        self.session = onnxruntime.InferenceSession(model.SerializeToString(), settings)
        self.input_names = [port.name for port in self.session.get_inputs()]

    def run(self, inputs: list[np.ndarray]) -> list[np.ndarray]:
        return list(self.session.run(None, dict(zip(self.input_names, inputs, strict=True))))


def prepare(model: onnx.ModelProto) -> Session:
    if name := os.environ.get("PLANTED_FAULT"):
        FAULTS[name].plant(model)
    return Session(model)
