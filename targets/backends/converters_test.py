"""The backends that convert or compile a model first, and those that run on a GPU."""

import re
import subprocess
from pathlib import Path

import pytest

vendor = pytest.mark.vendor
CONV = "conv shape=1,5,6,7 kernel_shape=3,3 bias=1"
RESIZE = "resize shape=1,5,3,4 scales=1,1,2,2 mode=linear"
LSTM = "lstm t=3 input=2 hidden=4 bias=1 h0=1 c0=1 then merge"
GRU = "gru t=3 input=2 hidden=4 bias=1 h0=1 linear_before_reset=1 then merge"


def outcomes(run):
    return [result["outcome"] for result in run["results"]]


def scripts_fail(opdiff, finding, target):
    """Runs both of a finding's scripts with the backend's own package, and gives their output."""
    python = opdiff.json("targets", "install", target)["python"]
    minimal = opdiff.folder / finding["path"] / "minimal.py"
    done = [
        opdiff.reproduce(finding, python),
        subprocess.run(
            [python, minimal],
            cwd=opdiff.folder,
            env=opdiff.environment,
            capture_output=True,
            text=True,
        ),
    ]
    assert all(each.returncode != 0 for each in done)
    return [each.stdout + each.stderr for each in done]


@pytest.mark.parametrize(
    "target", ["mnn", pytest.param("ncnn", marks=vendor), pytest.param("iree", marks=vendor)]
)
def test_exported_layers_pass_also_with_batches_and_changing_shapes(opdiff, target):
    changing = "conv shape=2,5,4,3 kernel_shape=1,1 dynamic=1 calls=2"
    # pnnx loses the batch axis of an LSTM's states.
    lines = [CONV, RESIZE, LSTM.replace("t=3", "t=3 batch=3"), GRU, changing]
    assert opdiff.json("run", *lines, "-t", target)["counts"] == {"pass": 5}


@pytest.mark.parametrize(
    ("target", "line"),
    [
        ("mnn", "gru t=2 hidden=2"),
        pytest.param("ncnn", "gru t=2 input=1 hidden=2 bias=1 h0=1 then merge", marks=vendor),
    ],
)
def test_a_gru_that_always_resets_after_the_product_is_named(opdiff, target, line):
    (finding,) = opdiff.json("run", line, "-t", target)["findings"]
    assert finding["cause"].startswith("linear_before_reset is taken as 1")
    whole, minimal = scripts_fail(opdiff, finding, target)
    assert "WRONG" in whole and "expected: " in minimal


def test_mnn_s_scripts_import_no_telemetry_and_leave_no_file(opdiff):
    (finding,) = opdiff.json("run", "mish shape=1", "-t", "mnn")["findings"]
    assert finding["cause"].endswith("load: RuntimeError: These Op Not Support: ONNX::Mish")
    opdiff.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    # reproduce.py holds the adaptor's source.
    for printed in scripts_fail(opdiff, finding, "mnn"):
        assert "MNN.expr" in printed and not re.search(r"\| +MNN\.tools", printed)
    assert [path.name for path in opdiff.folder.iterdir()] == ["opdiff-out"]


def test_mnn_s_narrow_types_are_converted_or_accuse_nobody(opdiff):
    kinds = ["int64", "bool", "uint8", "int64 values=wide", "float16"]
    run = opdiff.json("run", *(f"transpose shape=3,5 type={kind}" for kind in kinds), "-t", "mnn")
    assert outcomes(run) == ["pass"] * 3 + ["inconclusive"] * 2
    assert run["findings"] == []


def test_mnn_s_converter_refuses_and_crashes_and_leaves_no_file(opdiff):
    (scratch := opdiff.folder / "scratch").mkdir()
    opdiff.json("targets", "install", "mnn")
    opdiff.environment["TMPDIR"] = str(scratch)
    run = opdiff.json("run", "mish shape=1", "logsoftmax shape=1", "-t", "mnn")
    assert outcomes(run) == ["refused", "crash"]
    assert not any(scratch.iterdir())
    assert sorted(path.name for path in opdiff.folder.iterdir()) == ["opdiff-out", "scratch"]


@pytest.mark.parametrize("target", ["openvino", pytest.param("openvino@2024.0.0", marks=vendor)])
def test_openvino_s_environment_has_no_telemetry(opdiff, target):
    assert opdiff.json("run", "transpose shape=2,3", "-t", target)["counts"] == {"pass": 1}
    folder = Path(opdiff.json("targets", "install", target)["python"]).parents[1]
    packages = [path.name for path in folder.glob("lib/*/site-packages/openvino*")]
    assert "openvino" in packages
    assert not [name for name in packages if "telemetry" in name]


@vendor
def test_what_pnnx_leaves_unconverted_is_refused_and_needs_no_torch(opdiff):
    run = opdiff.json("run", "hardmax shape=1", "transpose shape=2,3 type=int32", "-t", "ncnn")
    assert outcomes(run) == ["refused", "inconclusive"]
    (finding,) = run["findings"]
    assert "layer Hardmax not exists" in finding["cause"]
    assert all("layer Hardmax not exists" in each for each in scripts_fail(opdiff, finding, "ncnn"))
    report = (opdiff.folder / finding["path"] / "report.md").read_text()
    assert "pip install --no-deps pnnx==" in report
    folder = Path(opdiff.json("targets", "install", "ncnn")["python"]).parents[1]
    assert not list(folder.glob("lib/*/site-packages/torch"))


@vendor
def test_iree_s_refusal_names_the_operator(opdiff):
    line = "resize shape=1 sizes=1 coordinate_transformation_mode=align_corners"
    (finding,) = opdiff.json("run", line, "-t", "iree")["findings"]
    assert finding["cause"].endswith('failed to legalize operation "onnx.Resize"')
    assert all("onnx.Resize" in each for each in scripts_fail(opdiff, finding, "iree"))


@vendor
def test_tvm_computes_and_has_no_recurrent_layers(opdiff):
    run = opdiff.json("run", CONV, RESIZE, "batchnormalization shape=2,3,4", "lstm", "-t", "tvm")
    assert outcomes(run) == ["pass", "pass", "pass", "refused"]
    assert all("ONNX: LSTM" in each for each in scripts_fail(opdiff, run["findings"][0], "tvm"))


@vendor
def test_webgpu_s_lstm_clips_before_it_adds_the_peephole(vulkan):
    faulty = "lstm t=3 hidden=4 peepholes=1 clip=0.25"
    run = vulkan.json("run", CONV, RESIZE, LSTM, GRU, faulty, "-t", "webgpu")
    assert outcomes(run) == ["pass"] * 4 + ["mismatch"]
    (finding,) = run["findings"]
    assert "clipped before its peephole is added" in finding["cause"]
    whole, minimal = scripts_fail(vulkan, finding, "webgpu")
    assert "on a software driver" in whole and "WRONG" in whole and "expected: " in minimal


@vendor
@pytest.mark.parametrize(
    ("target", "line"), [("webgpu", "hardmax shape=1"), ("ncnn:device=vulkan", LSTM)]
)
def test_a_node_that_runs_on_the_cpu_is_a_fallback(vulkan, target, line):
    run = vulkan.json("run", CONV, RESIZE, line, "-t", target)
    assert outcomes(run) == ["pass", "pass", "fallback"]
    assert "on the CPU" in scripts_fail(vulkan, run["findings"][0], target)[0]


@vendor
@pytest.mark.parametrize("target", ["webgpu", "ncnn:device=vulkan"])
def test_without_a_device_the_error_says_what_to_install(opdiff, target):
    opdiff.environment["VK_DRIVER_FILES"] = str(opdiff.folder / "none.json")
    assert "mesa-lavapipe" in opdiff.error("run", CONV, "-t", target)
