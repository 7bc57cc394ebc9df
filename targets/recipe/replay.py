from __future__ import annotations

import json
import math
import re
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any, Callable

import numpy as np

from opdiff_arrays import dtype_of

FOLDER = Path(__file__).parent
REPLAY = json.loads((FOLDER / "replay.json").read_bytes())


def read_output(folder: Path, output: dict[str, Any]) -> np.ndarray:
    file = [folder / name for name in output["files"] if (folder / name).exists()][0]
    count, stored = math.prod(output["shape"]), dtype_of(output["stored"])
    part = {"count": count, "offset": output["offset"]} if REPLAY["joined"] else {}
    values: np.ndarray = np.load(file) if REPLAY["npy"] else np.fromfile(file, stored, **part)
    if output["stored"] != output["type"]:
        values = values.astype(dtype_of(output["type"]))
    return values.reshape(output["shape"]) if values.size == count else values


def first_match(pattern: str, log: str) -> re.Match[str] | None:
    """opdiff matches each line alone, without the blanks around it."""
    matches = (re.search(pattern, line.strip()) for line in log.splitlines() if line.strip())
    return next(filter(None, matches), None)


def run_commands(call: int) -> list[np.ndarray]:
    """Those of replay.json, on a copy of the call's files."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(shutil.copytree(FOLDER / f"call{call}", name, dirs_exist_ok=True))
        for step in REPLAY["calls"][call]["steps"]:
            print("$", *step["command"], flush=True)
            done = subprocess.run(step["command"], cwd=folder, capture_output=True)
            print(log := (done.stdout + done.stderr).decode(errors="replace"))
            done.check_returncode()
            for pattern in REPLAY["patterns"]:
                if match := first_match(pattern, log):
                    raise RuntimeError(match[0])
            for pattern, complaint in step["expect"].items():
                if not first_match(pattern, log):
                    raise RuntimeError(complaint)
            (folder / step["makes"]).stat()
        return [read_output(folder, output) for output in REPLAY["calls"][call]["outputs"]]


def start(options: dict[str, str]) -> str:
    return "as the programs print it"


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    calls = iter(range(len(REPLAY["calls"])))
    return lambda inputs: run_commands(next(calls)) or None
