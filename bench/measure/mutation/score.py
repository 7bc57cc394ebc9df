"""Runs opdiff on each planted fault, and reports what it caught, how fast, and what it named."""

from __future__ import annotations

import argparse
import json
import os
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from mutant_backend.faults import FAULTS

HERE = Path(__file__).resolve().parent
FAILING = ["mismatch", "imprecise", "crash", "timeout"]


@dataclass
class Score:
    seconds: float  # from the start of opdiff to its exit, with the finding written
    causes: list[str]
    caught: bool
    named: bool


def score(name: str, options: argparse.Namespace) -> Score:
    environment = {**os.environ, "PYTHONPATH": str(HERE), "MUTANT_FAULT": name}
    # The backend refuses a few operators with no fault on, which must not count as a catch.
    failing = FAILING + (["refused"] if FAULTS[name].effect == "raises" else [])
    with tempfile.TemporaryDirectory() as folder:
        campaign = ["test", "--time", f"{options.time}s", "--seed", str(options.seed)]
        campaign += FAULTS[name].campaign_flags()
        command = [options.opdiff, *(["golden", "verify"] if options.golden else campaign)]
        command += ["-t", "onnx-backend:module=mutant_backend", "--json", "-o", folder]
        command += ["--fail-on", ",".join(failing), *([] if options.whole else ["--fail-fast"])]
        start = time.monotonic()
        run = subprocess.run(command, env=environment, capture_output=True, check=False)
        seconds = time.monotonic() - start
    if run.returncode not in (0, 1):
        raise SystemExit(run.stderr.decode())
    findings = json.loads(run.stdout)["findings"]
    findings.sort(key=lambda finding: (finding["outcome"] not in failing, finding["seconds"]))
    causes = [f"{finding['op']}: {finding['cause']}" for finding in findings]
    caught = any(finding["outcome"] in failing for finding in findings)
    caught = caught and (options.whole or seconds <= options.time)
    named = caught and FAULTS[name].is_named_by(findings[0]["cause"])
    return Score(seconds, causes, caught, named)


def summary(batch: str, scores: list[Score]) -> str:
    times = [score.seconds for score in scores if score.caught] or [float("nan")]
    return (
        f"{batch}: {sum(score.caught for score in scores)} of {len(scores)} caught, "
        f"median {statistics.median(times):.1f} s, longest {max(times):.1f} s; "
        f"{sum(score.named for score in scores)} named; "
        f"{sum(len(score.causes) == 1 for score in scores)} with exactly one finding"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("faults", nargs="*", help="names of faults or of batches; all if none")
    parser.add_argument("--opdiff", default=str(HERE.parents[2] / "build" / "opdiff"))
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--time", type=float, default=10, help="seconds for each fault")
    parser.add_argument("--whole", action="store_true", help="go on after the first finding")
    parser.add_argument("--golden", action="store_true", help="use the catalogue alone")
    options = parser.parse_args()
    subprocess.run([options.opdiff, "targets", "install", "onnx-reference"], check=True)

    batches: dict[str, list[Score]] = {}
    for name, fault in FAULTS.items():
        if options.faults and not {name, fault.batch} & set(options.faults):
            continue
        result = score(name, options)
        batches.setdefault(fault.batch, []).append(result)
        verdict = "named" if result.named else "caught" if result.caught else "MISSED"
        print(f"{verdict:7}{result.seconds:5.1f} s  {name}", flush=True)
        for cause in result.causes:
            print(f"{'':16}{cause}")
    for batch, scores in batches.items():
        print(summary(batch, scores))


if __name__ == "__main__":
    main()
