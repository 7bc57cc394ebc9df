"""Copy beside your tests. Each operator fails only on findings that known.toml lacks."""

import json
import os
import subprocess

import pytest

OPDIFF = os.environ.get("OPDIFF", "opdiff")
TARGET = os.environ.get("OPDIFF_TARGET", "onnxruntime")
BASELINE = ["--baseline", "known.toml"] if os.path.exists("known.toml") else []


@pytest.mark.parametrize("op", ["lstm", "gru", "slice", "transpose", "resize"])
def test_operator(op):
    command = [OPDIFF, "test", "-t", TARGET, "--op", op, "--cases", "300", *BASELINE]
    done = subprocess.run([*command, "-o", f"opdiff-out/{op}", "--json"], capture_output=True)
    new = [
        f"{each['outcome']}: {each['cause']}\n  {each['path']}"
        for each in json.loads(done.stdout).get("findings", [])
        if not each["known"] and each["outcome"] in ("mismatch", "imprecise", "crash", "timeout")
    ]
    assert done.returncode == 0, "\n".join(new) or done.stderr.decode()
