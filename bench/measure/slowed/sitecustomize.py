"""On PYTHONPATH, this makes each call of ONNX Runtime take $SLOWDOWN times as long.

It spins by the thread's own clock, so that other programs' turns do not add to the slowdown.
"""

import os
from time import thread_time
from typing import Any

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
os.environ["OPENBLAS_NUM_THREADS"] = "1"


def slow_down(factor: float) -> None:
    import onnxruntime as ort

    run = ort.InferenceSession.run

    def slowed(*arguments: Any) -> Any:
        start = thread_time()
        outputs = run(*arguments)
        end = start + (thread_time() - start) * factor
        while thread_time() < end:
            pass
        return outputs

    ort.InferenceSession.run = slowed


slow_down(float(os.environ["SLOWDOWN"]))
