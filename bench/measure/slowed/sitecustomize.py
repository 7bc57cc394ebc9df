"""On PYTHONPATH, this makes each call of ONNX Runtime take $SLOWDOWN times as long."""

import os
from time import perf_counter
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def slow_down(factor: float) -> None:
    import onnxruntime as ort

    run = ort.InferenceSession.run

    def slowed(*arguments: Any) -> Any:
        start = perf_counter()
        outputs = run(*arguments)
        end = start + (perf_counter() - start) * factor
        while perf_counter() < end:
            pass
        return outputs

    ort.InferenceSession.run = slowed


slow_down(float(os.environ["SLOWDOWN"]))
