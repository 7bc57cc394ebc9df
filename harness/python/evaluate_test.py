import json
import os

import numpy as np
import onnx
import pytest
from onnx import helper

import opdiff
from opdiff._element_types import NAMES, dtype_of

DOUBLE = "g (float[n,3] x) => (float[n,3] y, int64[2] s) { y = Add(x, x) s = Shape(x) }"
X = np.arange(6, dtype="f4").reshape(2, 3)


def identity(number):
    ports = [helper.make_tensor_value_info(name, number, None) for name in ("-a=b", "y")]
    node = helper.make_node("Identity", ["-a=b"], ["y"])
    return helper.make_model(helper.make_graph([node], "g", ports[:1], ports[1:]))


def test_a_model_is_a_path_or_bytes_or_a_proto(parse, tmp_path, temporary):
    model = parse(DOUBLE)
    onnx.save(model, "-m.onnx")
    for form in (model, model.SerializeToString(), "-m.onnx", tmp_path / "-m.onnx"):
        y, shape = opdiff.evaluate(form, {"x": X})
        np.testing.assert_array_equal(y, 2 * X, strict=True)
        assert shape.tolist() == [2, 3] and y.flags.writeable
    np.testing.assert_array_equal(opdiff.evaluate(model, [X])[0], 2 * X)
    assert not list(temporary.iterdir())


# This release of onnx has no 6-bit floats.
@pytest.mark.parametrize("name", [n for n in NAMES[1:] if n != "string" and "float6_" not in n])
def test_each_type_keeps_its_bits_in_any_layout(name):
    number = NAMES.index(name)
    whole = (np.arange(1, 31) % 4 // (1 + (name == "int2"))).astype(dtype_of(number)).reshape(5, 6)
    for x in (whole.T[::-2, :3], whole[2, 1, ...], whole[:0]):
        (y,) = opdiff.evaluate(identity(number), {"-a=b": x})
        assert (y.dtype, y.shape, y.tobytes()) == (x.dtype, x.shape, x.tobytes())


def test_negative_narrow_integers_and_other_byte_orders():
    x = np.array([-8, -1, 7], dtype_of(NAMES.index("int4")))
    assert opdiff.evaluate(identity(NAMES.index("int4")), [x])[0].tolist() == [-8, -1, 7]
    np.testing.assert_array_equal(opdiff.evaluate(identity(1), [X.astype(">f4")])[0], X)


def test_a_python_float_is_converted_with_a_note(caplog):
    np.testing.assert_array_equal(
        opdiff.evaluate(identity(1), [0.5])[0], np.float32(0.5), strict=True
    )
    assert caplog.messages == ["Note: input '-a=b' is converted from float64 to float32."]


def test_a_tflite_model_in_bytes(opdiff_command):
    opdiff_command("golden", "export", "--only=tflite-transpose-001", "--format=npy", "-o", ".")
    (folder,) = (opdiff_command.folder / "npy").iterdir()
    call = json.loads((folder / "case.json").read_text())["calls"][0]
    x, y = (folder / call[role][0]["file"] for role in ("inputs", "outputs"))
    (actual,) = opdiff.evaluate((folder / "model.tflite").read_bytes(), [np.load(x)])
    np.testing.assert_array_equal(actual, np.load(y), strict=True)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ({"z": X}, "^the model has no input 'z'; its inputs are: x$"),
        ({}, "^model: input 'x' is missing"),
        ({"x": X.T}, r"must be float32\[n,3\], but is float32\[3,2\]"),
        ({"x": X.astype(dtype_of(NAMES.index("bfloat16"))).view("V2")}, "^input 'x': an array of"),
        ({"x": "text"}, "^input 'x': an array of <U4 is not a tensor"),
        ([X, X], r"2 arrays are given, but the model's inputs are: \['x'\]"),
    ],
)
def test_bad_inputs_are_named(parse, inputs, message):
    with pytest.raises(opdiff.Error, match=message):
        opdiff.evaluate(parse(DOUBLE), inputs)


def test_bad_models_are_named(parse, monkeypatch):
    with pytest.raises(opdiff.Error, match="absent.onnx"):
        opdiff.evaluate("absent.onnx", {})
    with pytest.raises(opdiff.Error, match="not an ONNX model"):
        opdiff.evaluate(b"text", {})
    with pytest.raises(TypeError, match="not int"):
        opdiff.evaluate(3, {})
    with pytest.raises(TypeError, match="a dict or a list, not ndarray"):
        opdiff.evaluate(parse(DOUBLE), X)
    monkeypatch.setenv("OPDIFF", "/absent")
    with pytest.raises(opdiff.Error, match="cannot start /absent"):
        opdiff.evaluate(parse(DOUBLE), [X])


def test_a_crash_of_the_program_is_an_exception(tmp_path, monkeypatch):
    (tmp_path / "crash").write_text("#!/bin/sh\necho last words >&2\nkill -KILL $$\n")
    (tmp_path / "crash").chmod(0o755)
    monkeypatch.setenv("OPDIFF", str(tmp_path / "crash"))
    with pytest.raises(opdiff.Error, match="ended with SIGKILL\nlast words"):
        opdiff.evaluate(b"", {})


def test_no_descriptor_is_left_open(parse):
    before = os.listdir("/proc/self/fd")
    opdiff.evaluate(parse(DOUBLE), [X])
    assert os.listdir("/proc/self/fd") == before


def test_the_command_is_the_same_program(python):
    assert python("-m", "opdiff", "--version").communicate()[0].startswith("opdiff ")
