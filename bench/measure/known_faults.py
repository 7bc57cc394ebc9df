"""Times how long a plain campaign takes to find each known fault of the real backends.

Its arguments go to `opdiff test`. With `--op all`, it looks for the faults of the other operators.
"""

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
OTHER_FAULTS = {
    "onnxruntime@1.32.0": (120, ["norm_formula .*keepdims=0"]),
    "onnxruntime@1.25.1": (120, ["averagepool: with ceil_mode, the divisor counts"]),
    "onnxruntime@1.20.1": (120, ["a Pad is folded .* then averagepool"]),
    "openvino@2026.5.1:precision=f32": (
        120,
        ["averagepool .*ceil_mode=1", r"\bdiv\b.*: .*integers", r"\bpow\b.*: .*integers"],
    ),
    "openvino@2025.3.0:precision=f32": (120, ["convtranspose .*auto_pad=SAME"]),
    "opencv@5.0.0.93": (120, ["conv[,:].* auto_pad is taken as SAME_UPPER"]),
    "litert@2.0.3": (120, ["conv: Y holds zeros.*stride_"]),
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
    faults = OTHER_FAULTS if "all" in sys.argv else FAULTS
    for target, (seconds, patterns) in faults.items():
        findings = findings_of(target, seconds, sys.argv[1:])
        print(target)
        for pattern in patterns:
            found = [each for each in findings if re.search(pattern, each[1])]
            missed += not found
            print("{:6.0f} s  {}".format(*found[0]) if found else f"  MISSED  {pattern}")
    return 1 if missed else 0


if __name__ == "__main__":
    raise SystemExit(main())
