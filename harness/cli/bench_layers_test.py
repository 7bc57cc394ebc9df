"""The planted slowdown is some hundred times the model's own time, so no noise can hide it."""

import sys

import onnx
import onnx.parser
import pytest

BACKEND = """
import os, time, mutant_backend
def prepare(model):
    session = mutant_backend.prepare(model)
    run = session.run
    if os.environ["SLOW_OP"] in [node.op_type for node in model.graph.node]:
        session.run = lambda inputs: time.sleep(0.02) or run(inputs)
    return session
"""
MODEL = """
<ir_version: 9, opset_import: ["" : 17]>
g (float[2, 2] x) => (float[2, 2] y) <float[2, 2] w = {1, -1, 0.5, 2}> {
    a = MatMul(x, w)  b = Relu(a)
    c = MatMul(b, w)  d = Tanh(c)
    y = MatMul(d, w)
}"""
LAYER = "the MatMul that gives 'c' with its Tanh"


@pytest.fixture
def target(opdiff):
    (opdiff.folder / "slowed.py").write_text(BACKEND)
    onnx.save(onnx.parser.parse_model(MODEL), opdiff.folder / "model.onnx")
    return f"onnx-backend:module=slowed,python={sys.executable}"


def test_stored_runs_name_the_layer(opdiff, target):
    for op in "none", "Tanh":
        opdiff.environment["SLOW_OP"] = op
        opdiff.json("bench", "run", "-t", target, "model.onnx", "--label", op, "--processes", 2)
    (result,) = opdiff.json("bench", "compare", "none", "Tanh")["results"]
    assert [layer["layer"] for layer in result["layers"]] == [LAYER]
    assert f"of the slowdown is in {LAYER}." in opdiff("bench", "history").stdout


@pytest.mark.long
def test_live_targets_name_the_layer(opdiff, target):
    opdiff.environment["SLOW_OP"] = "Tanh"
    done = opdiff.json("bench", "compare", "-t", opdiff.mutant(), "-t", target, "model.onnx")
    assert [layer["layer"] for layer in done["results"][0]["layers"]] == [LAYER]
