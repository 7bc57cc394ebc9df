"""Runs whole campaigns with planted faults on, and counts the findings that each gives."""

from __future__ import annotations

import argparse
import json
import os
import random
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from mutant_backend.faults import FAULTS

HERE = Path(__file__).resolve().parent


def findings_with(names: list[str], options: argparse.Namespace) -> list[dict[str, Any]]:
    environment = {**os.environ, "PYTHONPATH": str(HERE), "MUTANT_FAULT": ",".join(names)}
    ops = sorted({FAULTS[name].op for name in names})
    with tempfile.TemporaryDirectory() as folder:
        command = [options.opdiff, "test", "-t", "onnx-backend:module=mutant_backend", "--json"]
        command += ["-j", str(options.jobs)]
        command += ["--cases", str(options.cases), "--seed", str(options.seed), "-o", folder]
        command += ["--op", ",".join(ops)] if options.own_ops and "graph" not in ops else []
        run = subprocess.run(command, env=environment, capture_output=True, check=False)
    if run.returncode not in (0, 1):
        raise SystemExit(run.stderr.decode())
    findings: list[dict[str, Any]] = json.loads(run.stdout)["findings"]
    return findings


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="+", help="names of faults or of batches")
    parser.add_argument("--opdiff", default=str(HERE.parents[2] / "build" / "opdiff"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--cases", type=int, default=1000)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--together", type=int, default=1, help="how many faults are on at once")
    parser.add_argument("--own-ops", action="store_true", help="draw only the faults' operators")
    options = parser.parse_args()

    names = [name for name, fault in FAULTS.items() if {name, fault.batch} & set(options.faults)]
    if options.together > 1:
        random.Random(options.seed).shuffle(names)
    groups = [names[k : k + options.together] for k in range(0, len(names), options.together)]
    exact = named = 0
    for group in groups:
        findings = findings_with(group, options)
        titles = [f"{', '.join(each['ops'])}: {each['cause']}" for each in findings]
        causes = [each["cause"] for each in findings]
        right = sum(any(map(FAULTS[name].is_named_by, causes)) for name in group)
        exact += len(findings) == len(group)
        named += right
        print(f"{len(findings)} found, {right} named: {' '.join(group)}", flush=True)
        for title in titles if len(findings) != len(group) or right < len(group) else []:
            print(f"    {title}")
    print(f"{exact} of {len(groups)} campaigns have one finding for each fault.")
    print(f"{named} of {len(names)} faults are named.")


if __name__ == "__main__":
    main()
