import json
import shutil
import sys
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

NODE_TESTS = Path(onnx.__file__).parent / "backend" / "test" / "data" / "node"


def outcomes(run):
    return [result["outcome"] for result in run["results"]]


def test_lines_with_and_without_quotes(opdiff):
    words = ["gru", "t=3", "hidden=17", "then", "merge", "transpose shape=2,3"]
    run = opdiff.json("run", *words, "-t", opdiff.onnxruntime)
    assert [result["case"] for result in run["results"]] == [
        "gru t=3 hidden=17 then merge",
        "transpose shape=2,3",
    ]
    assert (run["status"], outcomes(run)) == (0, ["pass", "pass"])
    assert run["results"][1]["bit_exact"]


def test_a_folder_needs_no_stored_outputs(opdiff):
    folder = shutil.copytree(NODE_TESTS / "test_lstm_with_peepholes", opdiff.folder / "a b=c")
    assert outcomes(opdiff.json("run", folder, "-t", opdiff.onnxruntime)) == ["pass"]
    for stored in folder.glob("*/output_*"):
        stored.unlink()
    assert outcomes(opdiff.json("run", "a b=c", "-t", opdiff.onnxruntime)) == ["pass"]


def test_stored_outputs_that_differ_are_pointed_out(opdiff):
    folder = NODE_TESTS / "test_resize_downsample_scales_linear_align_corners"
    done = opdiff("run", folder, "-t", opdiff.onnxruntime)
    assert done.returncode == 0
    assert "differ from the reference's" in done.stderr


def test_a_refusal_fails_a_run_unless_the_user_says_otherwise(opdiff):
    arguments = ("run", "lstm layout=1", "lstm", "-t", opdiff.onnxruntime)
    run = opdiff.json(*arguments)
    assert (run["status"], outcomes(run)) == (1, ["refused", "pass"])
    assert opdiff(*arguments, "--fail-on", "mismatch").returncode == 0


def test_a_wide_layer_does_not_hide_float16_weights(opdiff):
    run = opdiff.json(
        "run", "lstm t=2 input=512 hidden=512", "-t", opdiff.mutant("lstm_weights_fp16")
    )
    assert outcomes(run) == ["imprecise"]


def test_nor_does_one_in_a_folder(opdiff):
    random = np.random.default_rng(0)
    x = numpy_helper.from_array(random.uniform(-1, 1, (1, 1, 1024)).astype("f4"), "x")
    weights = [
        numpy_helper.from_array(random.uniform(-0.03, 0.03, (1, 512, n)).astype("f4"), name)
        for name, n in [("w", 1024), ("r", 128)]
    ]
    ports = [helper.make_tensor_value_info(name, x.data_type, None) for name in "xy"]
    node = helper.make_node("LSTM", ["x", "w", "r"], ["y"], hidden_size=128)
    data = opdiff.folder / "wide" / "test_data_set_0"
    data.mkdir(parents=True)
    graph = helper.make_graph([node], "wide", ports[:1], ports[1:], weights)
    onnx.save(helper.make_model(graph), data.parent / "model.onnx")
    onnx.save_tensor(x, data / "input_0.pb")
    assert outcomes(opdiff.json("run", "wide", "-t", opdiff.mutant())) == ["pass"]
    run = opdiff.json("run", "wide", "-t", opdiff.mutant("lstm_weights_fp16"))
    assert outcomes(run) == ["imprecise"]


def test_a_declared_precision_or_a_tolerance_is_honoured(opdiff):
    target, line = opdiff.mutant("lstm_weights_fp16"), "lstm t=3 input=4 hidden=4"
    assert outcomes(opdiff.json("run", line, "-t", target + ",precision=f16")) == ["pass"]
    assert outcomes(opdiff.json("run", line, "-t", target, "--atol", "1e-2")) == ["pass"]


def test_bad_cases(opdiff):
    assert "no key 'hiden'" in opdiff.error("run", "gru hiden=3", "-t", opdiff.onnxruntime)
    assert "model.onnx" in opdiff.error("run", "./nowhere", "-t", opdiff.onnxruntime)


def test_input_files_go_by_their_names(opdiff):
    data = (
        shutil.copytree(NODE_TESTS / "test_gru_defaults", opdiff.folder / "case")
        / "test_data_set_0"
    )
    (data / "input_0.pb").rename(data / "input_3.pb")
    (data / "input_2.pb").rename(data / "input_0.pb")
    shutil.copy(data / "input_3.pb", data / "input_2.pb")
    assert "input 'X' a second time" in opdiff.error("run", "case", "-t", opdiff.onnxruntime)
    (data / "input_3.pb").unlink()
    assert outcomes(opdiff.json("run", "case", "-t", opdiff.onnxruntime)) == ["pass"]


def test_a_refusal_names_the_rank_that_it_needs(opdiff):
    run = opdiff.json("run", "resize shape=4 scales=2 mode=linear", "-t", opdiff.onnxruntime)
    assert "when mode is linear and rank is 1" in run["findings"][0]["cause"]


def test_an_error_is_one_json_object_too(opdiff):
    done = opdiff("run", "gru foo=1", "-t", opdiff.onnxruntime, "--json")
    assert "no key 'foo'" in json.loads(done.stdout)["error"]


def save_deep_model(folder):
    random = np.random.default_rng(0)
    nodes, weights = [], []
    for k in range(12):
        weights.append(
            numpy_helper.from_array(random.normal(0, 0.2, (48, 48)).astype("f4"), f"w{k}")
        )
        nodes.append(helper.make_node("MatMul", [f"x{k}", f"w{k}"], [f"y{k}"]))
        nodes.append(helper.make_node("LeakyRelu", [f"y{k}"], [f"x{k + 1}"], alpha=0.25))
    ports = [
        helper.make_tensor_value_info(x, onnx.TensorProto.FLOAT, [4, 48]) for x in ("x0", "x12")
    ]
    graph = helper.make_graph(nodes, "deep", ports[:1], ports[1:], weights)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    (folder / "test_data_set_0").mkdir(parents=True)
    onnx.save(model, folder / "model.onnx")
    x = numpy_helper.from_array(random.normal(size=(4, 48)).astype("f4"), "x0")
    onnx.save_tensor(x, folder / "test_data_set_0" / "input_0.pb")


def test_a_deep_model_is_judged_by_its_nodes(opdiff):
    save_deep_model(opdiff.folder / "deep")
    assert outcomes(opdiff.json("run", "deep", "-t", opdiff.onnxruntime)) == ["pass"]
    opdiff.json("golden", "add", "deep", "--dir", "own")
    assert opdiff.json("golden", "verify", "--dir", "own", "-t", opdiff.onnxruntime)["status"] == 0
    (opdiff.folder / "steeper.py").write_text(
        "import onnxruntime.backend\n"
        "def prepare(model):\n"
        "    for node in model.graph.node:\n"
        "        for attribute in node.attribute:\n"
        "            attribute.f *= 1.01\n"
        "    return onnxruntime.backend.prepare(model)\n"
    )
    run = opdiff.json("run", "deep", "-t", f"onnx-backend:module=steeper,python={sys.executable}")
    assert (run["status"], outcomes(run)) == (1, ["mismatch"])
