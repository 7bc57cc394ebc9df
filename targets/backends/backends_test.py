"""The real backends, in the environments that opdiff makes for them."""

import re

import pytest

ONNX_RUNTIME_FAULTS = [
    "dies with SIGABRT .*batch is 0",
    "end of INT32_MAX or INT64_MAX",
    "Resize is skipped if the shape is unchanged",
    "scale 1 is copied",
    "negative results become 0 .*int8",
    "not_larger.* axes are negative",
]


def python_of(opdiff, target):
    return opdiff.json("targets", "install", target)["python"]


@pytest.mark.long
def test_a_campaign_finds_onnx_runtime_s_faults_and_each_script_confirms_one(opdiff):
    run = opdiff.json("test", "-t", "onnxruntime", "--cases", 12000)
    causes = "\n".join(finding["cause"] for finding in run["findings"])
    assert [fault for fault in ONNX_RUNTIME_FAULTS if not re.search(fault, causes)] == []
    python = python_of(opdiff, "onnxruntime")
    for finding in run["findings"]:
        shown = opdiff.reproduce(finding, python)
        assert shown.returncode != 0, finding
        assert ("WRONG" in shown.stdout) == ("stage" not in finding), (finding, shown.stderr)


def test_an_optimiser_s_fault_in_an_older_release(opdiff):
    line = "transpose shape=3,3 perm=0,1 then gemm n=3"
    targets = ["onnxruntime@1.29.0", "onnxruntime@1.29.0:opt=none", "onnxruntime"]
    run = opdiff.json("run", line, *(f"--target={target}" for target in targets))
    assert [result["outcome"] for result in run["results"]] == ["mismatch", "pass", "pass"]


def test_a_provider_that_leaves_nodes_to_the_cpu(opdiff):
    assert opdiff.json("run", "gru", "-t", "onnxruntime:provider=Azure")["counts"] == {
        "fallback": 1
    }
    assert "CPUExecutionProvider" in opdiff.error(
        "run", "gru", "-t", "onnxruntime:provider=Nothing"
    )


@pytest.mark.parametrize(
    ("target", "line", "cause"),
    [
        (
            "openvino:precision=f32",
            "lstm t=3 hidden=4 peepholes=1",
            "the peephole input P is ignored",
        ),
        ("opencv", "lstm t=3 hidden=4 input_forget=1", "input_forget is ignored"),
        ("onnx-reference", "gru t=3 hidden=4 clip=0.25", "clip is ignored"),
    ],
)
def test_a_known_fault_is_named_and_confirmed(opdiff, target, line, cause):
    assert opdiff.json("targets", "doctor", target)["ready"]
    run = opdiff.json("run", "gru t=3 hidden=4", line, "-t", target)
    assert [result["outcome"] for result in run["results"]] == ["pass", "mismatch"]
    assert run["findings"][0]["cause"] == cause
    assert "WRONG" in opdiff.reproduce(run["findings"][0], python_of(opdiff, target)).stdout


@pytest.mark.parametrize("target", ["onnxruntime", "openvino:precision=f32", "onnx-reference"])
def test_types_that_numpy_lacks_get_through(opdiff, target):
    lines = [f"transpose shape=3,5 type={name} opset=21" for name in ("bfloat16", "float8e4m3fn")]
    assert opdiff.json("run", *lines, "-t", target)["counts"] == {"pass": 2}


def test_openvino_s_default_bfloat16_is_imprecise_with_its_cure(opdiff):
    run = opdiff.json("run", "lstm t=3 input=4 hidden=4", "-t", "openvino")
    if run["counts"] == {"pass": 1}:
        pytest.skip("OpenVINO computes in float32 on this CPU")
    (finding,) = run["findings"]
    assert finding["outcome"] == "imprecise"
    assert re.search("bfloat16.*openvino:precision=f32", finding["cause"])


def test_the_list_says_what_is_installed(opdiff):
    opdiff.environment["XDG_CACHE_HOME"] = str(opdiff.folder)
    assert not any(target["installed"] for target in opdiff.json("targets")["targets"])
    assert "cannot install" in opdiff.error("targets", "install", "onnxruntime@0.0.0.1")
