import shutil
from pathlib import Path

import onnx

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


def test_a_declared_precision_or_a_tolerance_is_honoured(opdiff):
    target, line = opdiff.mutant("lstm_weights_fp16"), "lstm t=3 input=4 hidden=4"
    assert outcomes(opdiff.json("run", line, "-t", target + ",precision=f16")) == ["pass"]
    assert outcomes(opdiff.json("run", line, "-t", target, "--atol", "1e-2")) == ["pass"]


def test_bad_cases(opdiff):
    assert "no key 'hiden'" in opdiff.error("run", "gru hiden=3", "-t", opdiff.onnxruntime)
    assert "model.onnx" in opdiff.error("run", "./nowhere", "-t", opdiff.onnxruntime)
