"""A reproducer "with nothing of yours" holds no value and no name of the user's."""

import numpy as np
import onnx


# A node that a case line can stand for gets no constants from the model, so these use others.
def constants_of(opdiff, finding):
    model = onnx.load(opdiff.folder / finding["path"] / "model.onnx")
    return [onnx.numpy_helper.to_array(tensor).tolist() for tensor in model.graph.initializer]


def refusal(opdiff, faulty, op, *options):
    target = faulty(on_load=f"assert {op!r} not in nodes")
    return opdiff.json("check", "model.onnx", "-t", target, *options)["findings"][0]


def test_a_short_list_is_kept_only_in_the_role_of_a_setting(opdiff, save_model, faulty):
    bias = np.array([-909, 524, -1009], np.int32)
    save_model(
        """g (int8[1, 4] x) => (float[1, 3] y) <float s = {0.0195638}, int8 z = {1}> {
            y = com.microsoft.QGemm(x, s, z, w, s, z, bias) }""",
        w=np.ones((4, 3), np.int8),
        bias=bias,
    )
    finding = refusal(opdiff, faulty, "QGemm")
    assert finding["reproducer"] == "synthetic"
    secrets = [bias[:1].tobytes(), b"-909", np.float32(0.0195638).tobytes()]
    assert opdiff.found_in(finding, secrets) == []
    save_model(
        """g (float[37, 41] x) => (float[37] y) <int64[1] axes = {-1}> {
            y = ReduceLogSum <keepdims = 0> (x, axes) }""",
        opset=18,
    )
    assert constants_of(opdiff, refusal(opdiff, faulty, "ReduceLogSum")) == [[-1]]


def test_a_well_known_constant_is_kept_and_a_trained_one_is_not(opdiff, save_model, faulty):
    for value, is_kept in [(2**0.5, True), (1e-5, True), (0.7312, False)]:
        save_model(
            "g (float[5] x, bool[5] m) => (float[5] y) { y = Where(m, x, c) }",
            c=np.array(value, "f"),
        )
        kept = constants_of(opdiff, refusal(opdiff, faulty, "Where")) == [np.float32(value)]
        assert kept == is_kept


def test_a_private_function_in_a_branch_is_written_out(opdiff, save_model, faulty):
    save_model("""g (float[2] x, bool c) => (float[2] y) {
        y = If(c) <then_branch = t () => (float[2] a) { a = mine.Secret(x) },
                   else_branch = u () => (float[2] b) { b = mine.Secret(x) }> }
        <domain: "mine", opset_import: ["" : 17]> Secret (p) => (q) { q = Relu(p) }""")
    finding = refusal(opdiff, faulty, "If")
    assert finding["reproducer"] == "synthetic"
    assert opdiff.found_in(finding, [b"Secret", b"secret", b"mine"]) == []


def test_a_custom_operator_is_shared_only_on_request(opdiff, save_model, faulty):
    save_model("g (float[2] x) => (float[2] y) { y = mine.Secret <knob = 3> (x) }")
    target = faulty(on_load="if 'Secret' in nodes: os.abort()")
    command = ["check", "model.onnx", "-t", target]
    (finding,) = opdiff.json(*command)["findings"]
    assert (finding["reproducer"], finding["path"]) == ("needs_real_values", None)
    (finding,) = opdiff.json(*command, "--keep-weights")["findings"]
    assert finding["path"].endswith("-private")


def test_a_reproducer_keeps_no_tensor_of_an_earlier_one(opdiff, save_model, faulty):
    save_model("g (float[2] x) => (float[2] y) { y = Atan(x) }")
    folder = opdiff.folder / refusal(opdiff, faulty, "Atan")["path"]
    (folder / "test_data_set_1").mkdir()
    for name in ("arrays/call0_input1.npy", "test_data_set_1/input_0.pb"):
        (folder / name).write_text("real values")
    (folder / "notes.txt").write_text("my notes")
    finding = refusal(opdiff, faulty, "Atan")
    assert opdiff.found_in(finding, [b"real values", b"my notes"]) == [b"my notes"]
