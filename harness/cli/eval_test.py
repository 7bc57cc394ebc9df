import re
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest
from onnx import helper, numpy_helper

NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"
# bench/measure/node_tests.py runs all node tests. These are held to a tighter tolerance.
OURS = r"test_(lstm|gru|rnn|simple_rnn|slice|transpose|resize|upsample|erf|maxpool)"
NAMES = sorted(folder.name for folder in NODE_TESTS.iterdir() if re.match(OURS, folder.name))
# See docs/readings.md.
AGAINST_THE_TEXT = [f"test_resize_downsample_scales_{m}_align_corners" for m in ("linear", "cubic")]


def passes_node_test(opdiff, name, *options):
    model, data = NODE_TESTS / name / "model.onnx", NODE_TESTS / name / "test_data_set_0"
    ports = onnx.load(model).graph.input
    inputs = [f"--input={port.name}={data}/input_{k}.pb" for k, port in enumerate(ports)]
    outputs = opdiff.json("eval", model, *inputs, *options, "-o", "out")["outputs"]
    assert len(outputs) == len(list(data.glob("output_*.pb")))
    for k, output in enumerate(outputs):
        actual = np.load(opdiff.folder / output["path"])
        expected = numpy_helper.to_array(onnx.load_tensor(data / f"output_{k}.pb"))
        assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
        # ONNX's own runner allows a relative 1e-3.
        if not np.allclose(actual, expected, rtol=1e-5, atol=1e-7):
            return False
    return True


def test_every_node_test_is_found():
    assert len(NAMES) == 87


@pytest.mark.parametrize("name", NAMES)
def test_node_test(opdiff, name):
    assert passes_node_test(opdiff, name) == (name not in AGAINST_THE_TEXT)


@pytest.mark.parametrize("name", AGAINST_THE_TEXT)
def test_node_test_in_the_onnx_reference_profile(opdiff, name):
    assert passes_node_test(opdiff, name, "--profile", "onnx-reference")


@pytest.mark.parametrize(
    "name",
    ["keras_lstm_states", "torch_gru_stacked_state", "torch_gru_split_state", "peephole_lstm"],
)
def test_real_model_agrees_with_onnx_runtime(opdiff, real_models, name):
    model = real_models / f"{name}.onnx"
    session = onnxruntime.InferenceSession(model)
    random = np.random.default_rng(0)
    feeds = {
        port.name: random.uniform(-1, 1, port.shape).astype("f4") for port in session.get_inputs()
    }
    for port, values in feeds.items():
        np.save(opdiff.folder / port, values)
    opdiff.json("eval", model, *(f"--input={port}={port}.npy" for port in feeds), "-o", "out")
    for k, expected in enumerate(session.run(None, feeds)):
        actual = np.load(opdiff.folder / "out" / f"output_{k}.npy")
        np.testing.assert_allclose(actual, expected, rtol=0, atol=2e-6, strict=True)


def save_product(path, op_type="MatMul", **options):
    ports = [
        helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, ["n", 3])
        for name in ("a=b", "y")
    ]
    weights = numpy_helper.from_array(2 * np.eye(3, dtype="f4"), "w")
    node = helper.make_node(op_type, ["a=b", "w"], ["y"], name="twice")
    graph = helper.make_graph([node], "g", ports[:1], ports[1:], [weights])
    onnx.save(helper.make_model(graph), path, **options)


X = np.arange(6, dtype="f4").reshape(2, 3)
EVAL = ("eval", "m.onnx", "--input", "a=b=x.npy", "-o", "out")


@pytest.mark.parametrize("saved", [X, np.asfortranarray(X), X.astype(">f4")])
def test_any_layout_of_an_npy_file(opdiff, saved):
    save_product(opdiff.folder / "m.onnx")
    np.save(opdiff.folder / "x", saved)
    assert opdiff(*EVAL).stdout == "out/output_0.npy: y float32[2,3]\n"
    np.testing.assert_array_equal(np.load(opdiff.folder / "out" / "output_0.npy"), 2 * X)


def test_external_data(opdiff):
    save_product(
        opdiff.folder / "m.onnx", save_as_external_data=True, size_threshold=0, location="w.bin"
    )
    np.save(opdiff.folder / "x", X)
    opdiff.json(*EVAL, "--format", "pb")
    written = onnx.load_tensor(opdiff.folder / "out" / "output_0.pb")
    np.testing.assert_array_equal(numpy_helper.to_array(written), 2 * X)
    (opdiff.folder / "w.bin").write_bytes(b"cut")
    assert "36 bytes from offset 0 of w.bin, which has 3" in opdiff.error(*EVAL)
    (opdiff.folder / "w.bin").unlink()
    assert "w.bin" in opdiff.error(*EVAL)


def test_bad_input_is_named_and_nothing_is_written(opdiff):
    assert "m.onnx" in opdiff.error(*EVAL)
    (opdiff.folder / "m.onnx").write_text("version 1 of a pointer file")
    assert "not an ONNX model" in opdiff.error(*EVAL)
    save_product(opdiff.folder / "m.onnx", "StringConcat")
    assert "no operator StringConcat" in opdiff.error(*EVAL)
    save_product(opdiff.folder / "m.onnx")
    assert "'a=b' is missing" in opdiff.error("eval", "m.onnx", "-o", "out")
    np.save(opdiff.folder / "x", X.astype("i8"))
    assert "must be float32[n,3], but is int64[2,3]" in opdiff.error(*EVAL)
    assert not (opdiff.folder / "out").exists()


def test_unsorted_nodes_and_an_untyped_output(opdiff):
    nodes = [helper.make_node("Relu", ["t"], ["y"]), helper.make_node("Transpose", ["a=b"], ["t"])]
    inputs = [helper.make_tensor_value_info("a=b", onnx.TensorProto.INT32, None)]
    graph = helper.make_graph(nodes, "g", inputs, [helper.make_empty_tensor_value_info("y")])
    onnx.save(helper.make_model(graph), opdiff.folder / "m.onnx")
    np.save(opdiff.folder / "x", X.astype("i4"))
    assert opdiff(*EVAL).stdout == "out/output_0.npy: y int32[3,2]\n"
