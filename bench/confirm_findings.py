"""Checks each finding in a results.json twice.

Its script must show the fault with the backend's package alone. And the NumPy backend, which
shares no code with the reference, must pass the same case: then it is the backend that is wrong.
"""

import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent


def opdiff(*arguments: str) -> Any:
    command = [str(HERE.parent / "build" / "opdiff"), *arguments, "--json"]
    environment = {**os.environ, "PYTHONPATH": str(HERE / "mutation")}
    return json.loads(subprocess.run(command, env=environment, capture_output=True).stdout)


def script_shows(finding: dict[str, Any]) -> bool:
    python = opdiff("targets", "install", finding["target"])["python"]
    shown = subprocess.run([python, Path(finding["path"], "reproduce.py")], capture_output=True)
    # A backend that gives values from damaged memory may just as well die of it.
    if shown.returncode < 0 or finding["outcome"] == "crash":
        return shown.returncode < 0
    return shown.returncode == 1 and (b"WRONG" in shown.stdout) == ("stage" not in finding)


def second_opinions(findings: list[dict[str, Any]]) -> list[str]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [finding["path"] for finding in findings]
        run = opdiff("run", *paths, "-t", "onnx-backend:module=mutant_backend", "-o", folder)
    return [result["outcome"] for result in run["results"]]


def main() -> int:
    confirmed: Counter[str] = Counter()
    findings = json.loads(Path(sys.argv[1]).read_bytes())["findings"]
    for finding, opinion in zip(findings, second_opinions(findings), strict=True):
        shows = script_shows(finding)
        # For a refusal or a crash, it is enough that the model runs.
        if shows and (opinion == "pass" or (opinion == "inconclusive" and "stage" in finding)):
            confirmed[finding["outcome"]] += 1
        else:
            print(f"script shows it: {shows}; NumPy backend: {opinion}; {finding['path']}")
            print(f"    {finding['cause']}\n    {finding['case']}")
    print(f"{confirmed.total()} of {len(findings)} confirmed: {dict(confirmed)}")
    return 0 if confirmed.total() == len(findings) else 1


if __name__ == "__main__":
    raise SystemExit(main())
