"""The real TFLite runtimes, from their pinned wheels."""

import json
import os
import subprocess

import numpy as np
import pytest
from onnx import numpy_helper

INTEGERS = ["--type", "int8,uint8,int16"]
RUNTIMES = {
    "litert": "litert:kernels=reference",
    "litert-optimized": "litert:kernels=optimized",
    "xnnpack": "litert",
    "tflite-2.14": "tflite-runtime:kernels=reference",
    "tflm": "tflm",
}
# Uses nothing of opdiff's. Each model has as many outputs as inputs.
INVOKE = """
import sys, numpy as np
profile, model, inputs = sys.argv[1], sys.argv[2], list(np.load("inputs.npz").values())
results = []
for row in zip(*inputs):
    if profile == "tflm":
        from tflite_micro import runtime
        it = runtime.Interpreter.from_file(model, arena_size=1 << 20)
        for k, array in enumerate(row):
            it.set_input(array, k)
        it.invoke()
        results.append([it.get_output(k) for k in range(len(row))])
        continue
    if profile == "tflite-2.14":
        from tflite_runtime import interpreter as runtime
    else:
        from ai_edge_litert import interpreter as runtime
    kinds = {"xnnpack": "AUTO", "litert-optimized": "BUILTIN_WITHOUT_DEFAULT_DELEGATES"}
    kind = runtime.OpResolverType[kinds.get(profile, "BUILTIN_REF")]
    it = runtime.Interpreter(model, experimental_op_resolver_type=kind)
    it.allocate_tensors()
    for port, array in zip(it.get_input_details(), row):
        it.set_tensor(port["index"], array)
    it.invoke()
    results.append([it.get_tensor(port["index"]) for port in it.get_output_details()])
np.savez("results.npz", *zip(*results))
"""


def python_of(opdiff, target):
    return opdiff.json("targets", "install", target)["python"]


def causes(report, outcome):
    return [finding["cause"] for finding in report["findings"] if finding["outcome"] == outcome]


@pytest.mark.parametrize("profile", RUNTIMES)
@pytest.mark.long
def test_a_runtime_is_told_by_its_bits(opdiff, profile):
    report = opdiff.json("test", "-t", RUNTIMES[profile], *INTEGERS, "--cases", 2500)
    profiles = report["targets"][0]["profiles"]
    assert profiles["equals"] == [profile]
    assert profiles["compared"][profile]["equal"] > 1000
    # 2.14's reference FULLY_CONNECTED misreads a sequence with a scale for each channel.
    assert all("each channel" in cause for cause in causes(report, "mismatch"))


BUILTINS = "conv,conv_transpose,pool,matmul,activation,elementwise,softmax,norm,pad,gather"


@pytest.mark.parametrize("profile", ["litert", "litert-optimized", "xnnpack"])
def test_the_builtins_equal_litert_under_its_profile(opdiff, profile):
    options = ["--op", BUILTINS, "--profile", profile, "--type", "int8,uint8", "--cases", 600]
    assert opdiff.json("test", "-t", RUNTIMES[profile], *options)["counts"] == {"pass": 600}


# Each has one real fault in these operators, which the other does not share.
@pytest.mark.parametrize(
    ("kernels", "faulty"),
    [("xnnpack", "tfl.average_pool_2d"), ("litert-optimized", "tfl.batch_matmul")],
)
def test_the_float_builtins_raise_no_false_alarm(opdiff, kernels, faulty):
    options = ["--op", BUILTINS + ",reduce,svdf", "--type", "float32", "--cases", 600]
    report = opdiff.json("test", "-t", RUNTIMES[kernels], *options)
    assert report["counts"]["pass"] > 570
    wrong = [each["case"] for each in report["findings"] if each["outcome"] == "mismatch"]
    assert {line.split()[0] for line in wrong} <= {faulty}
    alone = ["--op", faulty, "--type", "float32", "--cases", 200]
    assert opdiff.json("test", "-t", RUNTIMES[kernels], *alone)["counts"]["mismatch"] > 0


@pytest.mark.parametrize("profile", ["litert", "litert-optimized", "xnnpack", "tflm"])
def test_the_reductions_and_states_equal_each_runtime(opdiff, profile):
    lines = [
        "tfl.mean shape=2,5,5,37 axes=1,2 keep_dims=1 quantization=powers",
        "tfl.sum shape=9,4,21 axes=1",
        "tfl.svdf shape=2,9 n=20 memory=5 rank=2 bias=1 calls=4",
    ]
    if profile != "tflm":
        lines.append(
            "tfl.lstm operator=cell narrow=1 cifg=1 layer_norm=1 bias=1 projection=1 "
            "projection_bias=1 cell_power=-15 batch=2 input=7 hidden=9 width=5 calls=3"
        )
    cases = [f"{line} type=int8 values=large" for line in lines]
    report = opdiff.json("run", *cases, "-t", RUNTIMES[profile], "--profile", profile)
    assert [result["bit_exact"] for result in report["results"]] == [True] * len(cases)


def test_the_wrong_profile_is_named_by_the_right_one(opdiff):
    line = "tfl.lstm t=20 input=8 hidden=16 type=int8"
    report = opdiff.json("run", line, "-t", "tflm", "--profile", "litert")
    assert "as the profile tflm does" in causes(report, "imprecise")[0]
    shown = opdiff.reproduce(report["findings"][0], python_of(opdiff, "tflm"))
    assert "WRONG" in shown.stdout


def test_a_campaign_names_the_silent_faults_of_tflm(opdiff):
    report = opdiff.json("test", "-t", "tflm", "--op", "lstm,gru", "--cases", 200)
    wrong = [finding for finding in report["findings"] if finding["outcome"] == "mismatch"]
    assert any("NaN" in each["cause"] and "hybrid" in each["cause"] for each in wrong)
    assert any("SLICE results change shape" in each["cause"] for each in wrong)
    for finding in wrong:
        assert "WRONG" in opdiff.reproduce(finding, python_of(opdiff, "tflm")).stdout


def test_one_case_runs_in_both_formats(opdiff):
    targets = [
        "-t",
        opdiff.onnxruntime,
        "-t",
        "litert",
        "-t",
        "openvino:format=tflite,precision=f32",
    ]
    report = opdiff.json("run", "gru t=3 hidden=4 bias=1", "tfl.transpose shape=2,3", *targets)
    assert report["counts"] == {"pass": 6}
    assert [
        result["case"].split()[0] for result in report["results"][:4]
    ] == "gru transpose tfl.gru tfl.transpose".split()
    assert "no such form" in opdiff.error("run", "lstm clip=1", "-t", "litert")


def test_xnnpack_gets_no_pass_for_what_it_leaves(opdiff):
    lines = ["tfl.transpose shape=2,3,4", "tfl.transpose shape=2,3,4 then tfl.lstm"]
    report = opdiff.json("run", *lines, "-t", "litert:kernels=xnnpack")
    assert [result["outcome"] for result in report["results"]] == ["pass", "fallback"]
    assert report["results"][1]["placement"] == (
        "The delegate ran TRANSPOSE (node 0). The CPU ran UNIDIRECTIONAL_SEQUENCE_LSTM (node 1)."
    )


@pytest.mark.parametrize(
    ("model", "shapes"),
    [
        ("keras_lstm_int8", {"x": (1, 12, 32)}),
        ("keras_gru_unrolled_int8", {"state_in": (3, 1, 16), "x": (1, 4, 6)}),
    ],
)
@pytest.mark.long
def test_eval_equals_each_runtime_on_real_models(opdiff, real_models, model, shapes):
    path = real_models / f"{model}.tflite"
    random = np.random.default_rng(0)
    inputs = {key: random.integers(-128, 128, (100, *shapes[key]), np.int8) for key in shapes}
    np.savez(opdiff.folder / "inputs.npz", **inputs)
    results = {}
    for profile, target in RUNTIMES.items():
        command = [python_of(opdiff, target), "-c", INVOKE, profile, path]
        subprocess.run(command, cwd=opdiff.folder, check=True, capture_output=True)
        results[profile] = np.load(opdiff.folder / "results.npz")
        for number in range(100):
            for name, values in inputs.items():
                np.save(opdiff.folder / f"{name}.npy", values[number])
            given = [f"--input={name}={name}.npy" for name in inputs]
            outputs = opdiff.json("eval", path, *given, "--profile", profile, "-o", "out")[
                "outputs"
            ]
            for output, expected in zip(outputs, results[profile].values(), strict=True):
                assert np.array_equal(np.load(opdiff.folder / output["path"]), expected[number])
        results[profile] = b"".join(array.tobytes() for array in results[profile].values())
    assert results["litert"] != results["tflm"]


@pytest.mark.parametrize(
    ("model", "on_litert", "on_tflm"),
    [
        ("keras_lstm_float", "pass", "pass"),
        ("keras_lstm_hybrid", "pass", "mismatch"),
        ("keras_gru_while", "pass", "mismatch"),
    ],
)
def test_real_float_models_are_judged(opdiff, real_models, model, on_litert, on_tflm):
    data = opdiff.folder / "case" / "test_data_set_0"
    data.mkdir(parents=True)
    (data.parent / "model.tflite").write_bytes((real_models / f"{model}.tflite").read_bytes())
    shapes = {"state_in": (3, 1, 16), "x": (1, 4, 6)} if "gru" in model else {"x": (1, 12, 32)}
    for k, (name, shape) in enumerate(shapes.items()):
        values = np.random.default_rng(k).uniform(-1, 1, shape).astype(np.float32)
        (data / f"input_{k}.pb").write_bytes(
            numpy_helper.from_array(values, name).SerializeToString()
        )
    report = opdiff.json("run", "case", "-t", "litert", "-t", "tflm")
    assert [result["outcome"] for result in report["results"]] == [on_litert, on_tflm]


def test_a_damaged_file_gets_a_clear_error(opdiff):
    report = opdiff.json("run", "tfl.lstm hybrid=1", "-t", "tflm")
    folder = opdiff.folder / report["findings"][0]["path"]
    assert json.loads((folder / "finding.json").read_bytes())["model"] == "model.tflite"
    whole = (folder / "model.tflite").read_bytes()
    for damaged, cause in [
        (whole[: len(whole) // 2], "cut short or damaged"),
        (b"\xff\xff\xff\x7f" + whole[4:], "cut short or damaged"),
        (whole[:4] + b"TFL2" + whole[8:], "must be TFL3"),
        (b"", "must be TFL3"),
    ]:
        (opdiff.folder / "bad.tflite").write_bytes(damaged)
        error = opdiff.error("eval", "bad.tflite", "-o", "out")
        assert "bad.tflite" in error and cause in error


# A multiplier that is off in its 25th bit changes about one result in a million.
@pytest.mark.parametrize("profile", RUNTIMES)
def test_large_cases_show_the_last_bits_of_each_multiplier(opdiff, profile):
    stages = [
        "tfl.lstm batch=500 input=32 hidden=64 bias=1 quantization=tight",
        "tfl.fully_connected shape=1000,200 n=200",
        "tfl.fully_connected shape=1000,200 n=200 per_channel=1",
        "tfl.transpose shape=100000 then tfl.quantize",
        *(f"tfl.{op} shape=100000" for op in ["add", "sub", "mul"]),
    ]
    if profile != "tflm":
        stages.append("tfl.lstm batch=500 hidden=257 peepholes=1 layer_norm=1 quantization=powers")
    seeds = range(int(os.environ.get("OPDIFF_SEEDS", 3)))
    lines = [f"{each} type=int8 values=large seed={seed}" for each in stages for seed in seeds]
    report = opdiff.json("run", *lines, "-t", RUNTIMES[profile], "--profile", profile)
    assert report["counts"] == {"pass": len(lines)}, report["findings"]
