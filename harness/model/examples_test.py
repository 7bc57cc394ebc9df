"""The worked examples of docs/check.md, on real exported models."""

import json
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime

LITERT_CALLS = """
import json, sys, numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
model = Interpreter(sys.argv[1], experimental_op_resolver_type=OpResolverType.BUILTIN_REF)
model.allocate_tensors()
stored = [port for port in model.get_tensor_details() if port["name"]]
secrets = [port["name"].encode().hex() for port in stored if len(port["name"]) > 8]
matrices = [p["index"] for p in stored if len(p["shape"]) == 2 and p["shape"][0] > 1]
secrets += [model.get_tensor(index).tobytes()[:16].hex() for index in matrices]
run, random, calls = model.get_signature_runner(), np.random.default_rng(1), []
reach = {np.int8: 100, np.float32: 1}
inputs = {
    name: (random.uniform(-1, 1, p["shape"]) * reach[p["dtype"]]).astype(p["dtype"])
    for name, p in sorted(run.get_input_details().items())
}
for _ in range(3):
    calls.append([x for _, y in sorted(run(**inputs).items()) for x in y.ravel().tolist()])
print(json.dumps({"calls": calls, "secrets": secrets}))
"""
PICKY_TOOLCHAIN = """
given = {name: node for node in model.graph.node for name in node.output}
for node in model.graph.node:
    before = given.get(node.input[0]) if node.input else None
    while before and before.op_type == "Squeeze":
        before = given.get(before.input[0])
    if before and {before.op_type, node.op_type} == {"Transpose", "GRU"}:
        raise ValueError("identification of transpose before recurrent layers")
    if node.op_type == "Slice":
        raise ValueError("Slice on batch dimension not supported")
"""


def delegate(opdiff, option):
    return (
        f"litert:delegate={Path(opdiff.program).parent / 'libtest_delegate.so'},delegate.{option}"
    )


def on_litert(opdiff, model):
    python = opdiff.json("targets", "install", "litert")["python"]
    done = subprocess.run([python, "-c", LITERT_CALLS, opdiff.folder / model], capture_output=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def on_onnxruntime(path):
    session = onnxruntime.InferenceSession(path)
    random = np.random.default_rng(1)
    inputs = {
        port.name: random.uniform(-1, 1, port.shape).astype("f") for port in session.get_inputs()
    }
    return np.concatenate([output.ravel() for output in session.run(None, inputs)])


def test_peepholes_on_openvino_are_found_shared_and_fixed(opdiff, real_models):
    model, target = real_models / "peephole_lstm.onnx", "openvino:precision=f32"
    (finding,) = opdiff.json("check", model, "-t", target)["findings"]
    assert finding["cause"] == "the peephole input P is ignored"
    assert finding["places"] == [["'peephole_lstm' (LSTM)"]]
    weights = [tensor.raw_data[:8] for tensor in onnx.load(model).graph.initializer]
    assert opdiff.found_in(finding, [*weights, b"peephole_lstm", b"h_out"]) == []
    assert (
        "WRONG"
        in opdiff.reproduce(finding, opdiff.json("targets", "install", target)["python"]).stdout
    )

    fixed = opdiff.json("fix", model, "-t", target, "-o", "fixed.onnx")
    assert (fixed["status"], fixed["equivalence"]) == (0, "equal within the bound")
    onnx.checker.check_model(opdiff.folder / "fixed.onnx", full_check=True)
    np.testing.assert_allclose(
        on_onnxruntime(opdiff.folder / "fixed.onnx"), on_onnxruntime(model), atol=1e-4
    )


def test_a_float_lstm_that_a_driver_cannot_build(opdiff, real_models):
    model, target = real_models / "keras_lstm_float.tflite", delegate(opdiff, "fail=float_lstm")
    original = on_litert(opdiff, model)
    (finding,) = opdiff.json("check", model, "-t", target)["findings"]
    assert (finding["outcome"], finding["reproducer"]) == ("refused", "synthetic")
    assert opdiff.found_in(finding, map(bytes.fromhex, original["secrets"])) == []

    fixed = opdiff.json("fix", model, "-t", target, "-o", "fixed.tflite")
    assert (fixed["status"], fixed["interface_changes"], fixed["notes"]) == (0, [], [])
    assert np.abs(np.subtract(*original["calls"][:2])).max() > 1e-4, "the state must matter"
    np.testing.assert_allclose(
        on_litert(opdiff, "fixed.tflite")["calls"], original["calls"], atol=1e-5
    )


def test_an_int8_lstm_that_a_driver_gets_wrong(opdiff, real_models):
    model, target = real_models / "keras_lstm_int8.tflite", delegate(opdiff, "wrong=lstm")
    fixed = opdiff.json("fix", model, "-t", target, "-o", "fixed.tflite")
    assert (fixed["status"], fixed["fixed"][0]["rewrites"]) == (0, ["unrolled into primitives"])
    np.testing.assert_allclose(
        on_litert(opdiff, "fixed.tflite")["calls"], on_litert(opdiff, model)["calls"], atol=2
    )


def test_yolo_s_upsampling_becomes_one_partition(opdiff, real_models):
    model, target = (
        real_models / "yolo_neck_int8.tflite",
        delegate(opdiff, "refuse=half_pixel_centers"),
    )
    checked = opdiff.json("check", model, "-t", target)
    assert (checked["partitions"], len(checked["findings"][0]["places"])) == (3, 2)
    fixed = opdiff.json("fix", model, "-t", target, "-o", "fixed.tflite")
    assert (fixed["status"], fixed["partitions"], fixed["equivalence"]) == (0, 1, "bit-identical")
    assert on_litert(opdiff, "fixed.tflite")["calls"] == on_litert(opdiff, model)["calls"]
    assert (opdiff.folder / "fixed.tflite").read_bytes().endswith(model.read_bytes())


def test_the_stacked_gru_in_onnx_is_accepted_after_one_fix(opdiff, real_models):
    model, target = real_models / "torch_gru_stacked_state.onnx", opdiff.backend(PICKY_TOOLCHAIN)
    fixed = opdiff.json("fix", model, "-t", target, "-o", "fixed.onnx")
    assert (fixed["status"], len(fixed["fixed"]), fixed["interface_changes"]) == (0, 5, [])
    assert np.array_equal(on_onnxruntime(opdiff.folder / "fixed.onnx"), on_onnxruntime(model))


def test_the_stacked_gru_in_tflite_is_accepted_after_one_fix(opdiff, real_models):
    model, target = (
        real_models / "keras_gru_unrolled_int8.tflite",
        delegate(opdiff, "fail=stacked_gru"),
    )
    fixed = opdiff.json("fix", model, "-t", target, "-o", "fixed.tflite")
    assert (fixed["status"], len(fixed["fixed"]), fixed["partitions"]) == (0, 3, 1)
    assert on_litert(opdiff, "fixed.tflite")["calls"] == on_litert(opdiff, model)["calls"]
