"""A default campaign's rate on ONNX Runtime, beside a bare loop that loads and runs its models.

Run it with a Python that has onnx and onnxruntime: campaign_rate.py [CASES]
"""

import json
import mmap
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import onnx
from onnx import numpy_helper

os.environ["ORT_DISABLE_TELEMETRY"] = "1"
BUILD = Path(__file__).resolve().parents[2] / "build"
WRITE_CAMPAIGN = BUILD / "bench" / "measure" / "write_campaign"
CORES = sorted(os.sched_getaffinity(0))

Case = tuple[bytes, list[dict[str, Any]]]


def read_case(folder: Path) -> Case:
    calls = [
        {
            tensor.name: numpy_helper.to_array(tensor)
            for tensor in map(onnx.load_tensor, call.glob("input_*"))
        }
        for call in sorted(folder.glob("test_data_set_*"))
    ]
    return (folder / "model.onnx").read_bytes(), calls


def bare_rate(cases: list[Case]) -> float:
    import onnxruntime as ort

    settings = ort.SessionOptions()
    settings.intra_op_num_threads = 1
    settings.log_severity_level = 4
    # A few cases abort, so a fork goes on from the next one.
    started = memoryview(mmap.mmap(-1, 8)).cast("q")
    start = time.monotonic()
    while started[0] < len(cases):
        if child := os.fork():
            os.waitpid(child, 0)
            continue
        os.close(2)
        for model, calls in cases[started[0] :]:
            started[0] += 1
            try:
                session = ort.InferenceSession(model, settings, enable_fallback=0)
                for inputs in calls:
                    session.run(None, inputs)
            except Exception:
                continue
        os._exit(0)
    return len(cases) / (time.monotonic() - start)


def report_campaign(count: int, cores: int, folder: str) -> None:
    os.sched_setaffinity(0, CORES[:cores])
    command = [str(BUILD / "opdiff"), "test", "-t", "onnxruntime", "--json", "-o", folder]
    done = subprocess.run([*command, "--cases", str(count), "-j", str(cores)], capture_output=True)
    run = json.loads(done.stdout)
    extra = run["targets"][0]["extra_runs"]
    print(f"opdiff, {cores} core(s): {count / run['seconds']:.0f} cases/s, with {extra} extra runs")


def main() -> None:
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 20000
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([WRITE_CAMPAIGN, folder, str(count)], check=True)
        cases = [read_case(Path(folder) / str(number)) for number in range(count)]
        os.sched_setaffinity(0, CORES[:1])
        print(f"bare loop, 1 core: {bare_rate(cases):.0f} cases/s", flush=True)
        for cores in (1, 2):
            report_campaign(count, cores, f"{folder}/out")


if __name__ == "__main__":
    main()
