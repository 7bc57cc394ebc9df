"""Runs ONNX's node tests through `opdiff eval`, with the tolerances of ONNX's own runner.

Prints the score, and every test that neither passes nor is accounted for. Exits with 1 if there
is such a test.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
from onnx import numpy_helper

NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"

# What the reference leaves out, by the names of the operators, with their domains in front.
LEFT_OUT = {
    "ai.onnx.ml": r"ai\.onnx\.ml\.",
    "training": r"ai\.onnx\.preview\.training\.",
    "losses": r".*Loss$",
    "random": r"Random|Bernoulli|Multinomial",
    "optionals": r"Optional",
    "sequences": r"Sequence|SplitToSequence|ConcatFromSequence",
    "strings": r"String|RegexFullMatch|TfIdfVectorizer",
}

# The other tests that do not pass, and why. docs/readings.md says more.
EXPLAINED = {
    r"test_resize_downsample_scales_(linear|cubic)_align_corners": (
        "the stored outputs divide by a length that is not whole"
    ),
    r"test_dft_inverse(_opset19)?": "the stored outputs hold the rounding errors of an FFT",
    r"test_cast(like)?_FLOAT(16)?_to_FLOAT4E2M1(_expanded)?": (
        "the stored outputs have -0 for NaN, where ONNX's table has 6"
    ),
    r"test_image_decoder_.*": "the reference has no ImageDecoder",
    r"test_(causal_conv_with_state|linear_attention|flexattention)(?!.*_expanded).*": (
        "the reference lacks these fused operators, and passes their expanded forms"
    ),
}


@dataclass(frozen=True)
class Result:
    name: str
    outcome: str  # passed, refused, explained or unexplained
    reason: str = ""


def nodes_of(graph: onnx.GraphProto) -> Iterator[onnx.NodeProto]:
    for node in graph.node:
        yield node
        for attribute in node.attribute:
            yield from nodes_of(attribute.g)


def reason_to_refuse(graph: onnx.GraphProto) -> str | None:
    operators = {f"{node.domain}.{node.op_type}".lstrip(".") for node in nodes_of(graph)}
    for reason, pattern in LEFT_OUT.items():
        if any(re.match(pattern, name) for name in operators):
            return reason
    for port in [*graph.input, *graph.output]:
        if port.type.HasField("optional_type"):
            return "optionals"
        if port.type.HasField("sequence_type"):
            return "sequences"
        if port.type.tensor_type.elem_type == onnx.TensorProto.STRING:
            return "strings"
    # Dropout is random where its third input turns training on.
    drops = any(node.op_type == "Dropout" and len(node.input) > 2 for node in graph.node)
    return "random" if drops else None


def difference(actual_file: Path, expected_file: Path, rtol: float, atol: float) -> str | None:
    stored = onnx.load_tensor(expected_file)
    expected = numpy_helper.to_array(stored)
    actual = numpy_helper.to_array(onnx.load_tensor(actual_file))
    if (actual.dtype, actual.shape) != (expected.dtype, expected.shape):
        return f"is {actual.dtype}{actual.shape}, not {expected.dtype}{expected.shape}"
    if stored.data_type == onnx.TensorProto.BFLOAT16:
        rtol = max(rtol, 2**-6)
    wide = np.complex128 if expected.dtype.kind == "c" else np.float64
    actual, expected = actual.astype(wide), expected.astype(wide)
    wrong = ~np.isclose(actual, expected, rtol=rtol, atol=atol, equal_nan=True)
    if not wrong.any():
        return None
    first = f"{actual[wrong][0]:.9g}, not {expected[wrong][0]:.9g}"
    return f"differs in {wrong.sum()} of {wrong.size} elements, first with {first}"


def judge_outputs(folder: Path, data: Path, outputs: Path) -> str | None:
    limits = {"rtol": 1e-3, "atol": 1e-7}
    if (folder / "data.json").exists():
        limits |= json.loads((folder / "data.json").read_text())
    names = sorted(file.name for file in data.glob("output_*.pb"))
    if names != sorted(file.name for file in outputs.iterdir()):
        return f"it does not give {len(names)} outputs"
    for name in names:
        if found := difference(outputs / name, data / name, limits["rtol"], limits["atol"]):
            return f"{name} {found}"
    return None


def run_test(program: str, folder: Path) -> Result:
    graph = onnx.load(folder / "model.onnx").graph
    explanation = next((v for k, v in EXPLAINED.items() if re.fullmatch(k, folder.name)), None)
    for data in sorted(folder.glob("test_data_set_*")):
        inputs = [f"--input={port.name}={data}/input_{k}.pb" for k, port in enumerate(graph.input)]
        with tempfile.TemporaryDirectory() as out:
            command = [
                program,
                "eval",
                str(folder / "model.onnx"),
                *inputs,
                "--format=pb",
                "-o",
                out,
            ]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
            if done.returncode == 2 and (reason := reason_to_refuse(graph)):
                return Result(folder.name, "refused", reason)
            if done.returncode != 0:
                message = done.stderr.split("model.onnx: ")[-1].strip()
                problem: str | None = f"exit status {done.returncode}: {message}"
            else:
                problem = judge_outputs(folder, data, Path(out))
        if problem and explanation and done.returncode in (0, 2):
            return Result(folder.name, "explained", explanation)
        if problem:
            return Result(folder.name, "unexplained", problem)
    if explanation:
        return Result(folder.name, "unexplained", "it passes, but is listed as one that differs")
    return Result(folder.name, "passed")


def run_tests(program: str, pattern: str = "") -> list[Result]:
    folders = sorted(path for path in NODE_TESTS.iterdir() if re.search(pattern, path.name))
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(lambda folder: run_test(program, folder), folders))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="run the tests that match this")
    parser.add_argument("--opdiff", default="build/opdiff", help="the program")
    options = parser.parse_args()
    results = run_tests(options.opdiff, options.pattern)
    unexplained = [result for result in results if result.outcome == "unexplained"]
    for result in unexplained:
        print(f"{result.name}: {result.reason}")
    counts = Counter((r.outcome, "" if r.outcome == "unexplained" else r.reason) for r in results)
    for (outcome, reason), count in sorted(counts.items()):
        print(f"{count:5} {outcome}{reason and ': '}{reason}")
    print(f"{len(results):5} node tests of onnx {onnx.__version__}")
    return 1 if unexplained else 0


if __name__ == "__main__":
    sys.exit(main())
