"""Checks that a campaign passes its own baseline, and that its shards give the same findings.

Usage: gate.py TARGET CASES SEED...
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

PROGRAM = os.environ.get("OPDIFF", str(Path(__file__).resolve().parents[2] / "build" / "opdiff"))
SHARDS = 3


def words(run: dict[str, Any]) -> list[tuple[str, ...]]:
    return [
        (each["id"], each["outcome"], ", ".join(each["ops"]), each["cause"], each["case"])
        for each in run["findings"]
    ]


def check(campaign: list[str], folder: str) -> bool:
    def opdiff(*arguments: str) -> dict[str, Any]:
        done = subprocess.run([PROGRAM, *arguments, "--json"], cwd=folder, capture_output=True)
        if done.returncode > 1:
            raise SystemExit(done.stderr.decode())
        return {**json.loads(done.stdout), "passed": done.returncode == 0}

    whole = opdiff(*campaign, "-o", "whole")
    opdiff("report", "whole", "-o", "known.toml")
    again = opdiff(*campaign, "-o", "again", "--baseline", "known.toml")
    (changes,) = opdiff("diff", "whole", "again")["targets"]
    for shard in range(1, SHARDS + 1):
        opdiff(*campaign, "--shard", f"{shard}/{SHARDS}", "-o", f"shards/{shard}")
    merged = opdiff("report", "shards", "-o", "merged.md")
    checks = {
        "passes its baseline": again["passed"],
        "empty diff": not changes["broken"] and not changes["fixed"],
        "same words in the rerun": words(again) == words(whole),
        "same words in shards": words(merged) == words(whole),
    }
    print(" ".join(campaign), f"has {len(whole['findings'])} findings:", checks, flush=True)
    for other in again, merged:
        for finding in sorted(set(words(whole)) ^ set(words(other))):
            print("    first run:" if finding in words(whole) else "    other run:", *finding)
    return all(checks.values())


def main() -> int:
    target, cases, *seeds = sys.argv[1:]
    failed = 0
    for seed in seeds:
        with tempfile.TemporaryDirectory() as folder:
            failed += not check(["test", "-t", target, "--cases", cases, "--seed", seed], folder)
    return 1 if failed else 0


if __name__ == "__main__":
    raise SystemExit(main())
