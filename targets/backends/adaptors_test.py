"""What is the adaptor's doing is never put down to the backend, in new releases and in old ones."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import onnx.parser
import pytest

OLDEST = [
    "onnxruntime@1.17.3",
    "openvino@2024.0.0:precision=f32",
    "opencv@4.8.1.78",
    "onnx-reference@1.15.0",
    "litert@1.0.1",
    "litert@1.0.1:kernels=reference",
]
TRANSPOSE = "transpose shape=1,3,4,5 perm=0,2,1,3"


def stored_case(opdiff, name, graph, inputs=1):
    """In ONNX's test layout, with float[2,3] inputs."""
    (data := opdiff.folder / name / "test_data_set_0").mkdir(parents=True)
    model = onnx.parser.parse_model(f'<ir_version: 9, opset_import: ["": 19]> g {graph}')
    onnx.save(model, data.parent / "model.onnx")
    for k in range(inputs):
        values = np.arange(6 * k + 1, 6 * k + 7, dtype=np.float32).reshape(2, 3)
        onnx.save_tensor(onnx.numpy_helper.from_array(values), data / f"input_{k}.pb")
    return name


def cases_with_bfloat16(opdiff):
    cast = "(float[2,3] x) => (bfloat16[2,3] y) { y = Cast<to=16>(x) }"
    return [stored_case(opdiff, "cast", cast), f"{TRANSPOSE} type=bfloat16"]


@pytest.mark.parametrize("target", ["onnxruntime", "onnxruntime@1.20.1"])
def test_onnx_runtime_takes_and_gives_types_that_numpy_lacks(opdiff, target):
    cases = [*cases_with_bfloat16(opdiff), "transpose shape=0,2 type=bfloat16"]
    assert opdiff.json("run", *cases, "-t", target)["counts"] == {"pass": 3}


def test_a_limit_of_opencv_s_bindings_is_shown_and_accuses_nobody(opdiff):
    done = opdiff("run", f"{TRANSPOSE} type=bfloat16", "-t", "opencv")
    assert "1 inconclusive" in done.stdout
    assert "bindings cannot pass bfloat16" in done.stdout
    assert not any((opdiff.folder / "opdiff-out" / "findings").iterdir())


@pytest.mark.parametrize(
    "version", ["", pytest.param("@2024.0.0", marks=pytest.mark.vendor)], ids=["pinned", "oldest"]
)
def test_openvino_gets_each_input_and_gives_each_output(opdiff, version):
    graphs = [
        "(float[2,3] y, float[3,2] z, float[2,3] y) { y = Identity(x) z = Transpose(x) }",
        "(float[2,3] x, float[2] c) <float[2] c = {1, 2}> { z = Transpose(x) }",
        "(float[2,3] a, float[2,3] b) { a = Identity(x) b = Identity(a) }",
    ]
    cases = [stored_case(opdiff, f"g{k}", f"(float[2,3] x) => {g}") for k, g in enumerate(graphs)]
    target = f"openvino{version}:precision=f32"
    assert opdiff.json("run", *cases, "-t", target)["counts"] == {"pass": 3}


def test_openvino_may_rename_an_input_and_merge_outputs(opdiff):
    # The reference has no Dropout, so this calls the adaptor itself. One port for an output that
    # is asked for twice is what OpenVINO makes of a TFLite file that lists it twice.
    python = opdiff.json("targets", "install", "openvino")["python"]
    model = (
        '<ir_version: 9, opset_import: ["": 19]> g (float[2] x) => (float[2] y) {y = Dropout(x)}'
    )
    onnx.save(onnx.parser.parse_model(model), opdiff.folder / "m.onnx")
    script = (
        "import adaptor, numpy\n"
        "run = adaptor.load(open('m.onnx', 'rb').read(), ['y', 'y'], {})\n"
        "print(*run({'x': numpy.float32([3, 4])}))"
    )
    folder = Path(__file__).with_name("openvino")
    environment = {**os.environ, "PYTHONPATH": str(folder)}
    shown = subprocess.check_output([python, "-Bc", script], cwd=opdiff.folder, env=environment)
    assert shown == b"[3. 4.] [3. 4.]\n"


@pytest.mark.vendor
@pytest.mark.parametrize("target", [*OLDEST, "opencv@4.12.0.88", "litert@1.1.0"])
def test_the_oldest_release_installs_and_is_judged(opdiff, target):
    lines = [TRANSPOSE, "slice shape=1,3,4,5 starts=0,1,0,0 ends=1,3,2,5"]
    assert opdiff.json("run", *lines, "-t", target)["counts"] == {"pass": 2}


@pytest.mark.vendor
@pytest.mark.parametrize("target", ["onnxruntime@1.17.3", "onnx-reference@1.15.0"])
def test_old_bindings_that_lack_a_type_are_no_refusal(opdiff, target):
    run = opdiff.json("run", *cases_with_bfloat16(opdiff), "-t", target)
    assert run["findings"] == []
    assert "bfloat16" in run["results"][1]["limitation"]


@pytest.mark.vendor
def test_a_release_without_a_wheel_for_this_python_names_those_that_it_has(opdiff):
    opdiff.environment.update(XDG_CACHE_HOME=str(opdiff.folder), OPDIFF_PYTHON=sys.executable)
    words = opdiff.error("targets", "install", "onnxruntime@1.12.1")
    assert "needs Python 3.8 or 3.9 or 3.10, but this is Python 3.1" in words
