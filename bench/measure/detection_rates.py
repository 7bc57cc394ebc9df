"""Counts the false alarms of `opdiff bench compare`, and how often it catches a 10% slowdown.

Run it with a Python that has onnxruntime: detection_rates.py (live | stored) [TRIALS]
With --control TARGET, the stored runs are measured in turns with that target.
"""

import argparse
import json
import math
import os
import shlex
import shutil
import sqlite3
import statistics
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


def is_alarm(comparison: Any, factor: str) -> bool:
    """Any regression is a false alarm, but only that of the median catches the slowdown."""
    if factor == "1":
        return bool(comparison["regressions"])
    return bool(comparison["results"][0]["ratios"]["median"]["change"] == "worse")


def live(targets: dict[str, str], case: str, trials: int) -> None:
    alarms = dict.fromkeys(FACTORS, 0)
    longest = 0.0
    for trial in range(1, trials + 1):
        for factor in FACTORS:
            start = time.monotonic()
            result = bench("compare", "-t", targets["1"], "-t", targets[factor], case)
            alarms[factor] += is_alarm(result, factor)
            longest = max(longest, time.monotonic() - start)
        print(f"of {trial}: alarms by factor {alarms}; longest {longest:.1f} s", flush=True)


def store_runs(targets: dict[str, str], case: str, runs: int, options: list[str]) -> None:
    for run in range(runs):
        for factor in FACTORS:
            bench("run", "-t", targets[factor], case, "--label", f"{factor}/{run}", *options)


def score_stored(runs: int, database: str) -> None:
    """Holds each run against the unslowed one before it, and one from half the series away."""
    for distance in (1, runs // 2):
        alarms = dict.fromkeys(FACTORS, 0)
        for run in range(runs):
            for factor in FACTORS:
                old, new = f"1/{(run - distance) % runs}", f"{factor}/{run}"
                alarms[factor] += is_alarm(bench("compare", old, new, "--db", database), factor)
        print(f"of {runs}, {distance} apart: alarms by factor {alarms}")
    history = bench("history", "--db", database)["series"]
    points = [p for series in history for p in series["points"] if p["label"].startswith("1/")]
    times = [point["median"] for point in points]
    ratios = [point["to_control"]["median"] for point in points if "to_control" in point]
    for name, values in ("medians", times), ("ratios to the control", ratios):
        if len(values) > 1:
            spread = statistics.stdev(map(math.log, values))
            print(f"the unslowed {name} have a standard deviation of {spread:.1%}")


def without_controls(database: str, folder: str) -> str:
    copy = shutil.copyfile(database, f"{folder}/plain.db")
    with sqlite3.connect(copy) as history:
        history.execute("DELETE FROM controls")
    return copy


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=["live", "stored"])
    parser.add_argument("trials", type=int, nargs="?", default=100)
    parser.add_argument("--db", help="keep the stored runs in this new file")
    parser.add_argument("--control", help="for the stored runs")
    parser.add_argument("--case", default=CASE, help="a case line or a model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        targets = {factor: slowed_target(factor, folder) for factor in FACTORS}
        if arguments.kind == "live":
            live(targets, arguments.case, arguments.trials)
        else:
            database = arguments.db or f"{folder}/history.db"
            control = ["--control", arguments.control] if arguments.control else []
            store_runs(targets, arguments.case, arguments.trials, ["--db", database, *control])
            score_stored(arguments.trials, database)
            if control:
                print("the same runs, by their plain times:")
                score_stored(arguments.trials, without_controls(database, folder))


if __name__ == "__main__":
    main()
