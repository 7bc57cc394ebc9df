import contextlib
import functools
import json
import os
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper

import opdiff
from opdiff._element_types import NAMES, dtype_of
from opdiff._evaluator import _idle
from opdiff._files import _pieces_of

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
    opdiff.evaluate(parse(DOUBLE), [X])
    before = os.listdir("/proc/self/fd")
    opdiff.evaluate(parse(DOUBLE), [X])
    assert os.listdir("/proc/self/fd") == before


def idle_processes():
    return [each.process for each in _idle[os.getpid(), os.path.abspath(opdiff._program_path())]]


def test_one_process_serves_the_calls_and_is_replaced_if_it_dies(parse):
    opdiff.evaluate(parse(DOUBLE), [X])
    before = idle_processes()
    with pytest.raises(opdiff.Error, match="not an ONNX model"):
        opdiff.evaluate(b"text", {})
    with pytest.raises(opdiff.Error, match="--threads"):
        opdiff.evaluate(parse(DOUBLE), [X], threads=0)
    with pytest.raises(opdiff.Error, match="NUL"):
        opdiff.evaluate(parse(DOUBLE), {"x\0": X})
    assert before and idle_processes() == before
    for process in before:
        process.kill()
        process.wait()
    np.testing.assert_array_equal(opdiff.evaluate(parse(DOUBLE), [X])[0], 2 * X)


def test_a_file_is_read_anew_from_the_present_folder(parse, monkeypatch):
    for op, expected in (("Add", 2 * X), ("Mul", X * X), ("Add", 2 * X)):
        os.makedirs(op)
        monkeypatch.chdir(op)
        onnx.save(parse(DOUBLE.replace("Add", op)), "m.onnx")
        np.savez("x.npz", x=X)
        np.testing.assert_array_equal(opdiff.evaluate("m.onnx", "x.npz")[0], expected)


def test_a_proto_keeps_its_initializers_and_functions(parse):
    model = parse("""
        g (float[2,3] x) => (float[2,3] y) <float[1] a = {2}, float[1] b = {5}> {
            y = com.microsoft.Affine(x, a, b)
        }
        <domain: "com.microsoft", opset_import: ["" : 21]>
        Affine (x, a, b) => (y) { t = Mul(x, a) y = Add(t, b) }
    """)
    assert onnx.load_from_string(b"".join(_pieces_of(model))) == model
    np.testing.assert_array_equal(opdiff.evaluate(model, [X])[0], 2 * X + 5)


def sum_of_doubles(model, k):
    return sum(opdiff.evaluate(model, {"x": X + k})[0].sum() for _ in range(10))


def test_threads_and_forked_children_get_their_own_results(parse):
    run = functools.partial(sum_of_doubles, parse(DOUBLE))
    expected = [20 * (X + k).sum() for k in range(4)]
    assert list(ThreadPoolExecutor(4).map(run, range(4))) == expected
    before = idle_processes()
    if (child := os.fork()) == 0:
        try:
            os._exit(run(1) != expected[1] or idle_processes()[0] in before)
        finally:
            os._exit(2)
    assert run(2) == expected[2] and os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_and_kill_stop_an_evaluation(parse, python, opdiff_command, ending):
    endless = """g () => (float[1] y) <int64 n = {1000000}, bool go = {1}, float[1] x = {1}> {
        y = Loop(n, go, x) <body = b (int64 i, bool c, float[1] v) => (bool d, float[1] w) {
            d = Identity(c)
            shape = Constant <value_ints = [500000]> ()
            wide = Expand(v, shape)
            sines = Sin(wide)
            w = ReduceMax(sines)
        }>
    }"""
    onnx.save(parse(endless), "endless.onnx")
    onnx.save(identity(1), "quick.onnx")
    caller = python(
        "-uc",
        "import opdiff, signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "opdiff.evaluate('quick.onnx', [1.0]); print('ready')\n"
        "try: opdiff.evaluate('endless.onnx', threads=1)\n"
        "except KeyboardInterrupt: print(opdiff.evaluate('quick.onnx', [7.0])[0])",
    )
    assert "ready\n" in caller.stdout
    (program,) = Path(f"/proc/{caller.pid}/task/{caller.pid}/children").read_text().split()

    def state():
        with contextlib.suppress(OSError):
            return Path(f"/proc/{program}/stat").read_text().rpartition(") ")[2].split()
        return ["Z"]

    opdiff_command.wait_until(lambda: int(state()[11]) > 10)  # ticks of computing
    caller.send_signal(ending)
    assert ("7.0" in caller.communicate(timeout=30)[0]) == (ending == signal.SIGINT)
    opdiff_command.wait_until(lambda: state()[0] == "Z")


def test_the_command_is_the_same_program(python):
    assert python("-m", "opdiff", "--version").communicate()[0].startswith("opdiff ")
