"""Models and inputs as users really save them."""

import numpy as np
import onnx
import onnx.parser
import pytest

SUM = """<ir_version: 9, opset_import: ["" : 17]>
g (float[2] x, int32[2] k) => (float[2] y, int32[2] z) { y = Add(x, w)  z = Identity(k) }"""


def save(opdiff, text=SUM, **options):
    model = onnx.parser.parse_model(text)
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([1, 2], "f"), "w"))
    onnx.save(model, opdiff.folder / "model.onnx", **options)


def evaluate(opdiff, *inputs, model="model.onnx"):
    done = opdiff("eval", model, "-o", "out", *(f"--input={each}" for each in inputs))
    assert done.returncode == 0, done.stderr
    paths = sorted((opdiff.folder / "out").iterdir())
    return [np.load(path).tolist() for path in paths], done.stderr


@pytest.mark.parametrize("write", [np.savez, np.savez_compressed])
def test_an_npz_file_gives_inputs_by_name_in_numpys_default_types(opdiff, write):
    save(opdiff)
    write(opdiff.folder / "in.npz", k=[3, -4], x=[0.5, 1.5], label=[1])
    outputs, notes = evaluate(opdiff, "in.npz")
    assert outputs == [[1.5, 3.5], [3, -4]]
    assert "'x' is converted from float64 to float32" in notes and "no inputs: label" in notes
    write(opdiff.folder / "in.npz", [0.5, 1.5], [3, -4])
    assert evaluate(opdiff, "in.npz")[0] == outputs


@pytest.mark.parametrize(
    ("arrays", "words"),
    [
        ({"x": [1.0, 1e39], "k": [1, 2]}, "holds 1e+39, which does not fit"),
        ({"x": [1.0, 2.0], "k": [1, 2**31]}, "holds 2147483648, which does not fit"),
        ({"x": [1.0, 2.0], "k": [1.0, 2.0]}, "must be int32[2], but is float64[2]"),
        ({"other": [1.0]}, "it has: other; the inputs are: x, k"),
    ],
)
def test_an_input_that_does_not_fit_is_refused(opdiff, arrays, words):
    save(opdiff)
    np.savez(opdiff.folder / "in.npz", **arrays)
    assert words in opdiff.error("eval", "model.onnx", "--input", "in.npz", "-o", "out")


def test_a_damaged_npz_file_is_refused(opdiff):
    save(opdiff)
    file = opdiff.folder / "in.npz"
    np.savez(file, x=[1.25, 2.0], k=[1, 2])
    file.write_bytes(file.read_bytes().replace(np.float64(1.25).tobytes(), bytes(8)))
    assert "damaged" in opdiff.error("eval", "model.onnx", "--input", "in.npz", "-o", "out")


def test_external_data_may_link_into_the_store_that_the_model_links_into(opdiff):
    save(opdiff, save_as_external_data=True, location="weights", size_threshold=0)
    np.savez(opdiff.folder / "in.npz", x=[0.0, 0.0], k=[1, 2])
    snapshot, blobs = opdiff.folder / "snapshots" / "main", opdiff.folder / "blobs"
    snapshot.mkdir(parents=True)
    blobs.mkdir()
    for name, digest in [("model.onnx", "a1"), ("weights", "b2")]:
        (opdiff.folder / name).rename(blobs / digest)
        (snapshot / name).symlink_to(f"../../blobs/{digest}")
    assert evaluate(opdiff, "in.npz", model=snapshot / "model.onnx")[0][0] == [1, 2]
    (blobs / "b2").rename(opdiff.folder / "elsewhere")
    (blobs / "b2").symlink_to("../elsewhere")
    assert "must lie in" in opdiff.error("eval", snapshot / "model.onnx", "-o", "out")


def test_a_model_too_large_for_a_target_is_refused_before_its_data_is_read(opdiff):
    model = onnx.parser.parse_model(SUM)
    for name in "abc":
        tensor = model.graph.initializer.add(name=name, data_type=1, dims=[200_000_000])
        tensor.data_location = onnx.TensorProto.EXTERNAL
        tensor.external_data.add(key="location", value="absent")
    (opdiff.folder / "model.onnx").write_bytes(model.SerializeToString())
    assert "past the limit" in opdiff.error("check", "model.onnx", "-t", "rules:snpe")


def test_eval_leaves_no_output_of_an_earlier_model(opdiff):
    save(opdiff)
    np.savez(opdiff.folder / "in.npz", x=[0.0, 0.0], k=[1, 2])
    evaluate(opdiff, "in.npz")
    save(opdiff, SUM.replace(", int32[2] z", ""))
    assert evaluate(opdiff, "in.npz")[0] == [[1, 2]]


def test_opset_29_with_its_gemm_and_its_six_bit_floats(opdiff):
    model = onnx.parser.parse_model("""<ir_version: 14, opset_import: ["" : 29]>
        g () => (float[1] y, float[5] z) <float[2] a = {1, 2}, float[2, 1] b = {3, 4}> {
            y = Gemm <beta = 0.0> (a, b, c)  z = Cast <to = 1> (six) }""")
    model.graph.initializer.append(onnx.numpy_helper.from_array(np.array([np.nan], "f"), "c"))
    # float6e2m3 has a sign, 2 bits of exponent with a bias of 1, and 3 of fraction.
    codes = [0b000001, 0b001000, 0b011111, 0b101100, 0b010010]
    packed = sum(code << 6 * k for k, code in enumerate(codes)).to_bytes(4, "little")
    model.graph.initializer.add(name="six", data_type=27, dims=[5], raw_data=packed)
    (opdiff.folder / "model.onnx").write_bytes(model.SerializeToString())
    assert evaluate(opdiff)[0] == [[11], [0.125, 1, 7.5, -1.5, 2.5]]


def test_the_largest_of_bools_is_their_logical_or(opdiff):
    save(
        opdiff,
        """<ir_version: 9, opset_import: ["" : 20]>
        g (bool[2, 2] x) => (bool[2, 1] y) <int64[1] axes = {1}> { y = ReduceMax(x, axes) }""",
    )
    np.save(opdiff.folder / "x.npy", [[False, False], [False, True]])
    assert evaluate(opdiff, "x=x.npy")[0] == [[[False], [True]]]


def test_a_function_that_calls_itself_is_refused(opdiff):
    model = onnx.parser.parse_model("""<ir_version: 9, opset_import: ["" : 17, "mine" : 1]>
        g (float[2] x) => (float[2] y) { y = mine.Again(x) }
        <domain: "mine", opset_import: ["mine" : 1]> Again (a) => (b) { b = mine.Again(a) }""")
    (opdiff.folder / "model.onnx").write_bytes(model.SerializeToString())
    for command in (["eval", "-o", "out"], ["check", "-t", "rules:snpe"]):
        assert "call themselves" in opdiff.error(*command, "model.onnx")
