"""Runs a command, or `opdiff check`, and measures its time and memory. It needs Linux."""

import json
import os
import resource
import subprocess
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SAMPLING_SECONDS = 0.02


@dataclass
class Run:
    status: int = 0
    stdout: str = ""
    stderr: str = ""
    seconds: float = 0
    cpu_seconds: float = 0
    # The peak resident memory of the process itself, and of it with all its descendants.
    own_megabytes: float = 0
    total_megabytes: float = 0

    def error(self) -> str:
        return f"exit status {self.status}: {(self.stderr or self.stdout).strip()[-500:]}"


def memory_of(pid: int) -> tuple[float, float]:
    """The process's peak so far, and what it and its descendants hold now, in MB."""
    try:
        lines = Path(f"/proc/{pid}/status").read_text().splitlines()
        lists = [path.read_text() for path in Path(f"/proc/{pid}/task").glob("*/children")]
    except OSError:  # It has just ended.
        return 0, 0
    sizes = {
        line.split(":")[0]: int(line.split()[1]) * 1024 / 1e6 for line in lines if line[:2] == "Vm"
    }
    below = sum(memory_of(int(child))[1] for child in " ".join(lists).split())
    return sizes.get("VmHWM", 0), sizes.get("VmRSS", 0) + below


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(command: Sequence[str | Path], variables: Mapping[str, str] | None = None) -> Run:
    run, has_ended = Run(), threading.Event()

    def sample(pid: int) -> None:
        while not has_ended.wait(SAMPLING_SECONDS):
            own, total = memory_of(pid)
            run.own_megabytes = max(run.own_megabytes, own)
            run.total_megabytes = max(run.total_megabytes, own, total)

    environment = {**os.environ, "ORT_DISABLE_TELEMETRY": "1", **(variables or {})}
    start, cpu_start = time.perf_counter(), cpu_seconds_of_children()
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE, errors="replace"
    ) as process:
        threading.Thread(target=sample, args=[process.pid], daemon=True).start()
        run.stdout, run.stderr = process.communicate()
    has_ended.set()
    run.status, run.seconds = process.returncode, time.perf_counter() - start
    run.cpu_seconds = cpu_seconds_of_children() - cpu_start
    return run


def check(
    opdiff: Path, model: Path, target: str, variables: Mapping[str, str] | None = None
) -> tuple[Run, dict[str, Any] | None]:
    """Checks NAME.onnx on the inputs in NAME.npz. There is no report if opdiff itself fails."""
    with tempfile.TemporaryDirectory() as folder:
        inputs = model.with_suffix(".npz")
        run = measure(
            [opdiff, "check", model, "--input", inputs, "-t", target, "-o", folder, "--json"],
            variables,
        )
    return run, json.loads(run.stdout) if run.status in (0, 1) and run.stdout else None
