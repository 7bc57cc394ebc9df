"""Counts the false alarms of `opdiff bench compare`, and how often it catches a 10% slowdown.

Run it with a Python that has onnxruntime: detection_rates.py (live | stored) [TRIALS]
"""

import argparse
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CASE = "lstm t=49 input=40 hidden=128 bias=1"
FACTORS = ("1", "1.1")


def slowed_target(factor: str, folder: str) -> str:
    python = Path(folder) / f"python-{factor}"
    path, real = shlex.quote(str(HERE / "slowed")), shlex.quote(sys.executable)
    python.write_text(f'#!/bin/sh\nSLOWDOWN={factor} PYTHONPATH={path} exec {real} "$@"\n')
    python.chmod(0o755)
    return f"onnxruntime:python={python}"


def bench(*arguments: str) -> Any:
    program = os.environ.get("OPDIFF", str(HERE.parents[1] / "build" / "opdiff"))
    done = subprocess.run([program, "bench", *arguments, "--json"], capture_output=True)
    if done.returncode > 1:
        raise SystemExit(done.stderr.decode())
    return json.loads(done.stdout)


def live(targets: dict[str, str], trials: int) -> None:
    alarms = dict.fromkeys(FACTORS, 0)
    longest = 0.0
    for trial in range(1, trials + 1):
        for factor in FACTORS:
            start = time.monotonic()
            result = bench("compare", "-t", targets["1"], "-t", targets[factor], CASE)
            alarms[factor] += result["regressions"]
            longest = max(longest, time.monotonic() - start)
        print(f"of {trial}: alarms by factor {alarms}; longest {longest:.1f} s", flush=True)


def stored(targets: dict[str, str], trials: int, database: str) -> None:
    for trial in range(trials + 1):
        for factor in FACTORS:
            bench(
                "run", "-t", targets[factor], CASE, "--label", f"{factor}/{trial}", "--db", database
            )
    # Each run is held against the one before it, and against one from half the series away.
    for distance in (1, trials // 2):
        alarms = dict.fromkeys(FACTORS, 0)
        for trial in range(1, trials + 1):
            old = f"1/{(trial - distance) % (trials + 1)}"
            for factor in FACTORS:
                alarms[factor] += bench("compare", old, f"{factor}/{trial}", "--db", database)[
                    "regressions"
                ]
        print(f"of {trials}, {distance} apart: alarms by factor {alarms}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["live", "stored"])
    parser.add_argument("trials", type=int, nargs="?", default=100)
    parser.add_argument("--db", help="keep the stored runs in this new file")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        targets = {factor: slowed_target(factor, folder) for factor in FACTORS}
        if arguments.kind == "live":
            live(targets, arguments.trials)
        else:
            stored(targets, arguments.trials, arguments.db or f"{folder}/history.db")


if __name__ == "__main__":
    main()
