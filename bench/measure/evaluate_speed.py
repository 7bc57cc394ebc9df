"""Times opdiff.evaluate beside onnx.reference, in turns, on ResNet-18 and on LSTMs.

Both start from a file, or from a ModelProto, and compute on one thread. The time is that of the
processor, with the program's process included, so other work on the machine changes it little.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import tempfile
import time
import timeit
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.reference import ReferenceEvaluator

import opdiff

ROUNDS = 9
RANDOM = np.random.default_rng(0)
# Steps, batch and hidden size. The input is as wide as the state.
LSTM_SIZES = [(100, 1, 128), (1000, 1, 64), (10000, 1, 32), (100, 16, 256)]


class Builder:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []

    def weight(self, *shape: int, terms: int) -> str:
        values = RANDOM.normal(0, terms**-0.5, shape).astype(np.float32)
        self.weights.append(numpy_helper.from_array(values, f"w{len(self.weights)}"))
        return self.weights[-1].name

    def node(self, op: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(helper.make_node(op, inputs, [f"v{len(self.nodes)}"], **attributes))
        return str(self.nodes[-1].output[0])

    def conv(self, x: str, before: int, after: int, size: int, stride: int) -> str:
        weights = self.weight(after, before, size, size, terms=before * size * size)
        bias = self.weight(after, terms=100)
        return self.node("Conv", x, weights, bias, strides=[stride] * 2, pads=[size // 2] * 4)

    def finish(self, *shape: int) -> tuple[onnx.ModelProto, np.ndarray]:
        x = helper.make_tensor_value_info("x", onnx.TensorProto.FLOAT, shape)
        y = helper.make_tensor_value_info(self.nodes[-1].output[0], onnx.TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "g", [x], [y], self.weights)
        model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)])
        return model, RANDOM.uniform(-1, 1, shape).astype(np.float32)


def resnet18() -> tuple[onnx.ModelProto, np.ndarray]:
    """With each batch normalisation folded into its Conv, as PyTorch exports it."""
    net = Builder()
    x = net.node("Relu", net.conv("x", 3, 64, 7, 2))
    x, before = net.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4), 64
    for width in (64, 64, 128, 128, 256, 256, 512, 512):
        stride = width // before
        y = net.conv(net.node("Relu", net.conv(x, before, width, 3, stride)), width, width, 3, 1)
        shortcut = x if stride == 1 else net.conv(x, before, width, 1, stride)
        x, before = net.node("Relu", net.node("Add", y, shortcut)), width
    x = net.node("Flatten", net.node("GlobalAveragePool", x))
    net.node("Gemm", x, net.weight(1000, 512, terms=512), net.weight(1000, terms=100), transB=1)
    return net.finish(1, 3, 224, 224)


def lstm(steps: int, batch: int, hidden: int) -> tuple[onnx.ModelProto, np.ndarray]:
    net = Builder()
    w, r = (net.weight(1, 4 * hidden, hidden, terms=hidden) for _ in range(2))
    net.node("LSTM", "x", w, r, net.weight(1, 8 * hidden, terms=100), hidden_size=hidden)
    return net.finish(steps, batch, hidden)


def processor_seconds() -> float:
    """Of this process, and of the program, which keeps running as its child."""
    children = Path("/proc/thread-self/children").read_text().split()
    assert children, "the program has ended, so its time is unknown"
    nanoseconds = (Path(f"/proc/{pid}/schedstat").read_text().split()[0] for pid in children)
    return time.process_time() + 1e-9 * sum(map(int, nanoseconds))


def comparison(model: onnx.ModelProto | str, x: np.ndarray) -> str:
    def ours() -> Any:
        return opdiff.evaluate(model, {"x": x}, threads=1)

    def theirs() -> Any:
        return ReferenceEvaluator(model).run(None, {"x": x})

    np.testing.assert_allclose(ours()[0], theirs()[0], atol=1e-4)
    rounds = [
        [1000 * timeit.timeit(run, number=1, timer=processor_seconds) for run in (ours, theirs)]
        for _ in range(ROUNDS)
    ]
    own, other = map(median, zip(*rounds, strict=True))
    return f"{own:.1f} | {other:.1f} | {other / own:.1f}"


def print_row(title: str, model: onnx.ModelProto, x: np.ndarray) -> None:
    with tempfile.NamedTemporaryFile(suffix=".onnx") as file:
        onnx.save(model, file.name)
        print(f"| {title} | {comparison(file.name, x)} | {comparison(model, x)} |", flush=True)


if __name__ == "__main__":
    columns = "opdiff, ms | onnx.reference, ms | Ratio"
    print(f"| Model | From a file: {columns} | From a ModelProto: {columns} |")
    print("|---" * 7 + "|")
    print_row("ResNet-18", *resnet18())
    for sizes in LSTM_SIZES:
        print_row(f"LSTM {sizes}", *lstm(*sizes))
