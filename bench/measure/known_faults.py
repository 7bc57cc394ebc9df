"""Times how long a plain campaign takes to find each known fault of the real backends."""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

OPDIFF = Path(__file__).resolve().parents[2] / "build" / "opdiff"

# For each target: the seconds allowed, and a pattern for "ops: cause [case line]" of each fault.
FAULTS = {
    "onnxruntime@1.32.0": (
        60,
        [
            "gru.*: the process dies with SIGABRT .*batch is 0",
            "slice: .*end of INT32_MAX",
            "resize: Resize is skipped if the shape is unchanged",
            "resize: an axis with scale 1 is copied",
            "resize: negative results become 0 .*antialias",
            "resize: Resize is skipped.*keep_aspect_ratio_policy.*axes are negative",
        ],
    ),
    "onnxruntime@1.29.0": (60, ["identity.*gemm|gemm.*identity"]),
    "onnxruntime@1.26.0": (60, ["resize: .*qdq.* then resize .*mode=linear.* then qdq"]),
    "openvino@2026.5.1:precision=f32": (
        120,
        [
            "lstm: the peephole input P is ignored",
            "lstm: input_forget is ignored",
            "resize: antialias is ignored",
            "resize: exclude_outside is ignored",
            "both directions use the forward direction's activations",
            "resize: keep_aspect_ratio_policy is ignored",
        ],
    ),
    "openvino@2026.4.0:precision=f32": (120, ["layout", "reduce then transpose"]),
    "opencv@5.1.0.95": (120, ["lstm: input_forget is ignored", "lstm: sequence_lens is ignored"]),
}


def findings_of(target: str, seconds: int, options: list[str]) -> list[tuple[float, str]]:
    with tempfile.TemporaryDirectory() as folder:
        command = [str(OPDIFF), "test", "-t", target, "--time", str(seconds), "-o", folder]
        run = subprocess.run([*command, "--json", *options], capture_output=True, check=False)
    if run.returncode > 1:
        raise SystemExit(run.stderr.decode())
    return sorted(
        (finding["seconds"], "{0}: {cause} [{case}]".format(", ".join(finding["ops"]), **finding))
        for finding in json.loads(run.stdout)["findings"]
        if finding["outcome"] in ("mismatch", "crash") and finding["seconds"] <= seconds
    )


def main() -> int:
    missed = 0
    for target, (seconds, patterns) in FAULTS.items():
        findings = findings_of(target, seconds, sys.argv[1:])
        print(target)
        for pattern in patterns:
            found = [each for each in findings if re.search(pattern, each[1])]
            missed += not found
            print("{:6.0f} s  {}".format(*found[0]) if found else f"  MISSED  {pattern}")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
