"""Checks each finding in a results.json twice, and writes what holds to confirmed.json beside it.

Its script must show the fault with the backend's package alone. And a witness, which shares no
code with the reference, should pass the same case: then it is the backend that is wrong.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
PROGRAM = os.environ.get("OPDIFF", str(HERE.parents[1] / "build" / "opdiff"))
WITNESSES = {
    "model.onnx": ["onnx-backend:module=mutant_backend"],
    "model.tflite": ["litert:kernels=reference", "litert", "tflm", "tflite-runtime"],
}
Finding = dict[str, Any]


def opdiff(*arguments: str) -> Any:
    environment = {**os.environ, "PYTHONPATH": str(HERE / "mutation")}
    done = subprocess.run([PROGRAM, *arguments, "--json"], env=environment, capture_output=True)
    return json.loads(done.stdout)


def script_shows(finding: Finding, python: str) -> bool:
    shown = subprocess.run([python, Path(finding["path"], "reproduce.py")], capture_output=True)
    # A native worker or a toolchain is a child of the script.
    died = shown.returncode < 0 or re.search(rb"ended with status -|died with <Sig", shown.stderr)
    # A backend that gives values from damaged memory may just as well die of it.
    if died or "dies with" in finding["cause"]:
        return bool(died)
    if finding["outcome"] == "timeout":
        return b"Timeout (" in shown.stderr
    is_wrong = b"WRONG" in shown.stdout
    return shown.returncode == 1 and (
        finding["outcome"] == "fallback" or is_wrong == ("stage" not in finding)
    )


def vouched_for(findings: list[Finding]) -> set[str]:
    """The folders of those whose cases a witness passes."""
    vouched: set[str] = set()
    for model, witnesses in WITNESSES.items():
        for witness in witnesses:
            left = [
                each
                for each in findings
                if each["path"] not in vouched and Path(each["path"], model).exists()
            ]
            if not left:
                break
            with tempfile.TemporaryDirectory() as folder:
                run = opdiff("run", *(each["path"] for each in left), "-t", witness, "-o", folder)
            for finding, result in zip(left, run["results"], strict=True):
                # For a refusal or a crash, it is enough that the model runs.
                runs = result["outcome"] in ("inconclusive", "mismatch", "imprecise")
                if result["outcome"] == "pass" or (runs and "stage" in finding):
                    vouched.add(finding["path"])
    return vouched


def main() -> int:
    results = Path(sys.argv[1])
    findings = json.loads(results.read_bytes())["findings"]
    targets = {finding["target"] for finding in findings}
    pythons = {target: opdiff("targets", "install", target)["python"] for target in targets}
    vouched = vouched_for(findings)
    confirmed = {}
    for finding in findings:
        shows = script_shows(finding, pythons[finding["target"]])
        passes = finding["path"] in vouched
        if shows:
            confirmed[finding["case"]] = {"has_witness": passes}
        if not (shows and passes):
            print(f"script shows it: {shows}; a witness passes: {passes}; {finding['path']}")
            print(f"    {finding['outcome']}: {finding['cause']}\n    {finding['case']}")
    results.with_name("confirmed.json").write_text(json.dumps(confirmed))
    twice = sum(each["has_witness"] for each in confirmed.values())
    print(f"{len(confirmed)} of {len(findings)} confirmed, {twice} with a witness")
    return 0 if twice == len(findings) else 1


if __name__ == "__main__":
    raise SystemExit(main())
