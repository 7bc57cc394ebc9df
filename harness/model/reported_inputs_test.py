"""The inputs that release 0.1 got wrong, on the real backends."""

import numpy as np
import pytest

OPENVINO = "openvino:precision=f32"


@pytest.fixture
def check(opdiff, failing_inputs):
    return lambda name, target, *more: opdiff.json(
        "check", failing_inputs / name, "-t", target, *more
    )


@pytest.mark.parametrize(
    ("file", "target"),
    [
        ("bfloat16_output.onnx", "onnxruntime"),
        ("two_opsets.onnx", OPENVINO),
        ("float6_initializer.onnx", "onnxruntime"),
        ("fn.onnx", "onnxruntime"),
        ("int4.tflite", "litert"),
        ("if.tflite", "litert"),
        ("two_signatures.tflite", "litert"),
    ],
)
def test_a_right_backend_passes(check, file, target):
    done = check(f"files/{file}", target)
    assert (done["verdict"], done["findings"]) == ("passed", [])
    assert done["counts"]["pass"] == (2 if file in ("if.tflite", "two_signatures.tflite") else 1)


@pytest.mark.parametrize("file", ["function_default.onnx", "function_overload.onnx"])
def test_a_fault_inside_a_function_is_named(check, file):
    assert check(f"files/{file}", OPENVINO)["findings"][0]["cause"] == "input_forget is ignored"


def test_every_signature_is_checked_and_fixed(opdiff, check, failing_inputs):
    model, rules = "files/two_signatures.tflite", "rules:nnapi-29"
    (finding,) = check(model, rules)["findings"]
    assert finding["places"][0][0].startswith("signature 'decode' > ")
    assert check(model, rules, "--signature", "encode")["findings"] == []
    target = [failing_inputs / model, "-t", rules]
    assert "encode, decode" in opdiff.error("check", *target, "--signature", "other")
    rule = 'ops = ["RESIZE_BILINEAR", "TRANSPOSE"]\noutcome = "refused"\nsays = "no"\nsource = "us"'
    (opdiff.folder / "mine.toml").write_text(
        f'name = "mine"\nformats = ["tflite"]\n[[rule]]\n{rule}\n'
    )
    fixed = opdiff.json("fix", target[0], "-t", "rules:file=mine.toml", "-o", "fixed.tflite")
    assert (len(fixed["fixed"]), fixed["left"]) == (2, [])
    np.save(opdiff.folder / "img.npy", np.arange(4, dtype="f").reshape(1, 2, 2, 1))
    for name, file in [("old", target[0]), ("new", "fixed.tflite")]:
        opdiff.json("eval", file, "--signature", "decode", "--input", "img=img.npy", "-o", name)
    old, new = (np.load(opdiff.folder / name / "output_0.npy") for name in ("old", "new"))
    np.testing.assert_allclose(new, old, atol=1e-6)
    assert opdiff.json("check", "fixed.tflite", "-t", "litert")["verdict"] == "passed"


@pytest.mark.parametrize(
    ("folder", "target"),
    [
        ("layer_norm_keepdims0", "onnxruntime"),
        ("average_pool_from_torch", OPENVINO),
        ("int64_div", OPENVINO),
        ("int64_div/model.onnx", OPENVINO),
        ("int64_pow", OPENVINO),
        *(
            pytest.param(*row, marks=pytest.mark.vendor)
            for row in [
                ("pad_average_pool", "onnxruntime@1.20.1"),
                ("average_pool_ceil_divisor", "onnxruntime@1.25.1"),
                ("conv_transpose_same_shape", "openvino@2025.3.0:precision=f32"),
                ("conv_same_lower", "opencv@5.0.0.93"),
                ("conv_same_large_stride", "litert@2.0.3"),
            ]
        ),
    ],
)
def test_a_real_fault_shows(check, folder, target):
    done = check(f"backends/{folder}", target)
    assert done["verdict"] != "passed"
    assert done["findings"] or any("differs from the host's" in note for note in done["notes"])


def test_a_crash_that_needs_the_constants_of_gelu_gets_its_reproducer(opdiff, real_models):
    done = opdiff.json("check", real_models / "torch_transformer.onnx", "-t", "opencv")
    assert [f["reproducer"] for f in done["findings"] if f["outcome"] == "crash"] == ["synthetic"]
