"""Times `check` on ten times the nodes, and `bench history` on ten times the runs."""

import argparse
import json
import random
import sqlite3
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import onnx
from onnx import helper

# Each model is a chain that repeats these operators. The reference lacks Sin.
CHAINS = [["Transpose"], ["Transpose", "Add", "Sin"], ["MatMul", "Tanh"]]


def write_chain(folder: Path, operators: list[str], length: int) -> list[str]:
    nodes, weights = [], []
    generator = np.random.default_rng(0)
    for k in range(length):
        operator, inputs = operators[k % len(operators)], [f"v{k}"]
        if operator in ("Add", "MatMul"):
            inputs.append(f"w{k}")
            values = generator.uniform(-1, 1, (4, 4)).astype("f")
            weights.append(onnx.numpy_helper.from_array(values, inputs[1]))
        nodes.append(helper.make_node(operator, inputs, [f"v{k + 1}"]))
    ends = [helper.make_tensor_value_info(f"v{k}", 1, [4, 4]) for k in (0, length)]
    graph = helper.make_graph(nodes, "chain", ends[:1], ends[1:], weights)
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, folder / "model.onnx")
    return ["check", "model.onnx", "-t", "onnxruntime"]


def write_history(folder: Path, runs: int) -> list[str]:
    """Copies one measured run, with noise and a step every hundred runs."""
    generator = random.Random(0)
    with sqlite3.connect(folder / "opdiff-bench.db") as history:
        (count,) = history.execute("SELECT count(*) FROM runs").fetchone()
        for run in range(count + 1, runs + 1):
            factor = generator.lognormvariate(0, 0.05) * (1 + run // 100 % 2)
            history.execute(
                "INSERT INTO runs SELECT ?1, machine, target, version, ?1, time FROM runs "
                "WHERE id = 1",
                [run],
            )
            history.execute(
                "INSERT INTO measurements SELECT ?1, ?1, name, outcome, note FROM measurements "
                "WHERE id = 1",
                [run],
            )
            history.execute(
                "INSERT INTO figures SELECT ?, process, metric, value * ? FROM figures "
                "WHERE measurement = 1",
                [run, factor],
            )
    return ["bench", "history"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("opdiff", type=Path, nargs="?", default=Path("build/opdiff"))
    program = parser.parse_args().opdiff.resolve()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def seconds(arguments: list[str]) -> float:
            start = time.monotonic()
            done = subprocess.run([program, *arguments, "--json"], cwd=folder, capture_output=True)
            if done.returncode != 0:
                raise SystemExit(json.loads(done.stdout))
            return time.monotonic() - start

        def compare(title: str, size: int, write: Callable[[int], list[str]]) -> None:
            small, large = (min(map(seconds, [write(n)] * 3)) for n in (size, 10 * size))
            print(f"{title}: {small:.2f} s for {size}, {large:.2f} s for {10 * size}", end="")
            print(f", {large / small:.1f} times", flush=True)

        for chain in CHAINS:
            compare(", ".join(chain), 1000, partial(write_chain, folder, chain))
        seconds(["bench", "run", "-t", "onnxruntime", "transpose shape=4,8"])
        compare("bench history", 300, partial(write_history, folder))


if __name__ == "__main__":
    main()
