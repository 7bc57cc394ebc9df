"""Small files that would take the machine down are refused before any backend sees them."""

import numpy as np
import onnx
import pytest
from onnx import helper

TERABYTE = [1 << 19, 1 << 19]


def value(name, shape=None):
    return helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shape)


def graph_of(nodes, shape=(2, 2), lengths=()):
    constant = onnx.numpy_helper.from_array(np.array(lengths, np.int64), "lengths")
    return helper.make_graph(nodes, "g", [value("x", shape)], [value("y")], [constant])


def nested(depth):
    if depth == 0:
        return [helper.make_node("Identity", ["x"], ["y"])]
    inner, plain = (helper.make_graph(nested(k), "b", [], [value("y")]) for k in (depth - 1, 0))
    return [helper.make_node("If", ["x"], ["y"], then_branch=inner, else_branch=plain)]


def chain(length):
    names = ["x", *map(str, range(length)), "y"]
    return [helper.make_node("Relu", names[k : k + 1], [name]) for k, name in enumerate(names[1:])]


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: graph_of(chain(0), TERABYTE), "2000000000 bytes"),
        (
            lambda: graph_of(
                [helper.make_node("ConstantOfShape", ["lengths"], ["y"])], lengths=TERABYTE
            ),
            "elements",
        ),
        (
            lambda: graph_of([helper.make_node("Tile", ["x", "lengths"], ["y"])], lengths=TERABYTE),
            "elements",
        ),
        (
            lambda: graph_of(
                [helper.make_node("Resize", ["x", "", "", "lengths"], ["y"])], lengths=TERABYTE
            ),
            "elements",
        ),
        (lambda: graph_of(chain(50_000)), "in a row"),
        (lambda: graph_of(nested(17)), "nested"),
    ],
)
def test_a_model_past_a_limit_is_refused(opdiff, make, words):
    model = helper.make_model(make(), opset_imports=[helper.make_opsetid("", 17)])
    onnx.save(model, opdiff.folder / "model.onnx")
    error = opdiff.error("check", "model.onnx", "-t", opdiff.onnxruntime)
    assert "past the limit" in error
    assert words in error
