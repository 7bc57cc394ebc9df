"""`check` says only what it verified, and accuses no right backend."""

import numpy as np
import onnx
import pytest

# The reference lacks contrib operators.
CONV = """g (float[1, 2, 6, 6] x) => (float[1, 2, 4, 4] y) {
    a = com.microsoft.FusedConv <activation = "Tanh"> (x, w)  y = Relu(a) }"""
LAYERS = "a = MatMul(x, w) b = MatMul(a, w) c = MatMul(b, w) d = MatMul(c, w) y = MatMul(d, w)"
OFF_WHEN_FUSED = """
if nodes.count("MatMul") == 5 and len(outputs) <= 2:
    outputs[0] = outputs[0] * np.float32(1.1)"""


def check(opdiff, target, *options):
    return opdiff.json("check", "model.onnx", "-t", target, *options)


def test_an_operator_that_the_reference_lacks_makes_the_verdict_incomplete(opdiff, save_model):
    save_model(CONV, w=(2, 2, 3, 3))
    done = check(opdiff, opdiff.onnxruntime)
    assert (done["status"], done["verdict"]) == (0, "incomplete")
    assert done["coverage"] == {"nodes": 2, "verified": 1, "compared": 1}
    for word in ("unverified", "inconclusive"):
        assert check(opdiff, opdiff.onnxruntime, "--fail-on", word)["status"] == 1
    target = ["model.onnx", "-t", opdiff.onnxruntime]
    words = "Incomplete: 1 of 2 nodes verified"
    assert opdiff("check", *target).stdout.splitlines()[-1].startswith(words)
    assert words in opdiff("fix", *target, "-o", "fixed.onnx").stdout
    assert words in opdiff("bench", "run", *target, "--processes", 2).stdout


def test_values_that_are_not_the_hosts_are_neither_compared_nor_an_accusation(
    opdiff, save_model, faulty
):
    save_model("g (float[2, 5] x) => (float[2, 5] y) { y = com.microsoft.Gelu(x) }")
    done = check(opdiff, faulty("outputs[0] *= 1.001"))
    assert (done["status"], done["verdict"], done["findings"]) == (1, "incomplete", [])
    assert done["coverage"] == {"nodes": 1, "verified": 0, "compared": 0}
    assert "'y' differs from the host's" in done["notes"][0]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("outputs[0][...] = np.nan", "holds NaN"),
        ("outputs[0].flat[0] = np.inf", "overflows to infinity"),
        ("outputs[0] = outputs[0][..., 1:]", "wrong shape"),
        ("outputs[0] = outputs[0].astype(np.float64)", "comes back as float64"),
        ("outputs.append(outputs[0])", "number of outputs is wrong"),
    ],
)
def test_any_model_must_give_outputs_like_the_hosts(opdiff, save_model, faulty, fault, cause):
    save_model(CONV, w=(2, 2, 3, 3))
    done = check(opdiff, faulty(f"if 'FusedConv' in nodes: {fault}"))
    (finding,) = done["findings"]
    assert (done["verdict"], finding["outcome"]) == ("failed", "mismatch")
    assert cause in finding["cause"]
    assert finding["places"] == [["the com.microsoft.FusedConv that gives 'a'"]]
    assert done["other_operators"].get("com.microsoft.FusedConv") is None
    assert "WRONG" in opdiff.reproduce(finding).stdout
    faulty()
    assert opdiff.reproduce(finding).returncode == 0


def test_a_stale_declaration_and_random_values_accuse_no_one(opdiff, save_model):
    save_model("""g (float[n, 5] x) => (float[7, 5] y, int64[2, k] z) <float zero = {0}> {
        y = com.microsoft.Gelu(x)  r = RandomNormalLike(x)  m = Greater(r, zero)
        z = NonZero(m) }""")
    done = check(opdiff, opdiff.onnxruntime, "--shape", "n=300")
    assert (done["status"], done["verdict"], done["findings"]) == (0, "incomplete", [])


@pytest.mark.parametrize("beside", ["", ", float[64, 64] z"])
def test_a_deep_model_that_is_off_does_not_pass(opdiff, save_model, faulty, beside):
    other = "z = Transpose(big)" if beside else ""
    ports = f"(float[1, 256] x, float[64, 64] big) => (float[1, 256] y{beside})"
    save_model(f"g {ports} {{ {LAYERS} {other} }}", w=(256, 256))
    done = check(opdiff, faulty(OFF_WHEN_FUSED), "--fail-on", "inconclusive")
    assert (done["status"], done["verdict"], done["whole_model"]) == (
        1,
        "incomplete",
        "inconclusive",
    )
    assert check(opdiff, faulty())["verdict"] == "passed"
    assert check(opdiff, faulty("outputs[0] *= np.float32(1.1)"))["verdict"] == "failed"


def test_each_of_two_like_nodes_runs_on_its_own_inputs(opdiff, save_model, faulty):
    save_model("""g (float[4, 4] x) => (float[4, 4] a, float[4, 4] y) <float many = {1000}> {
        a = Transpose(x)  b = Mul(a, many)  y = Transpose(b) }""")
    saturates = "if nodes[-1] == 'Transpose': outputs[-1] = outputs[-1].clip(-99, 99)"
    done = check(opdiff, faulty(saturates))
    assert [node["outcome"] for node in done["nodes"]] == ["pass", "mismatch"]


def test_every_data_set_of_a_folder_is_judged(opdiff, save_model, faulty):
    save_model("g (float[2, 3] x) => (float[3, 2] y) { y = Transpose(x) }")
    for k, value in enumerate([1, 1000]):
        (opdiff.folder / f"test_data_set_{k}").mkdir()
        tensor = onnx.numpy_helper.from_array(np.full((2, 3), value, "f"))
        onnx.save_tensor(tensor, opdiff.folder / f"test_data_set_{k}" / "input_0.pb")
    done = opdiff.json("check", ".", "-t", faulty("outputs[0] = outputs[0].clip(-99, 99)"))
    assert (done["counts"], done["generated_inputs"]) == ({"mismatch": 1}, [])


def test_a_functions_defaults_and_overloads_count(opdiff, save_model, faulty):
    function = """<domain: "mine", overload: "{}", opset_import: ["" : 17]>
        F <order: ints = {}> (p) => (q) {{ q = Transpose <perm: ints = @order> (p) }}"""
    model = save_model(
        "g (float[1, 2, 3] x) => (float[?, ?, ?] y) { y = mine.F:b (x) }"
        + function.format("a", [0, 1, 2])
        + function.format("b", [1, 0, 2])
    )
    model.ir_version = 10
    onnx.save(model, opdiff.folder / "model.onnx")
    np.save(opdiff.folder / "x.npy", np.ones((1, 2, 3), "f"))
    (output,) = opdiff.json("eval", "model.onnx", "--input", "x=x.npy", "-o", "out")["outputs"]
    assert output["shape"] == [2, 1, 3]
    assert check(opdiff, faulty())["verdict"] == "passed"
    ignore_perm = "for node in model.graph.node: del node.attribute[:]"
    (finding,) = check(opdiff, faulty(on_load=ignore_perm))["findings"]
    assert finding["named"] == "perm is ignored"


def test_integer_inputs_vary_as_their_use_allows(opdiff, save_model, faulty):
    save_model(
        """g (int64[4] a, int64[4] b, int64[40] ids, int64[2] shape, float[1] x)
            => (int64[4] q, float[40, 2] e, float[?, ?] r) {
            q = Div(a, b)  e = Gather(table, ids)  r = Reshape(x, shape) }""",
        table=(5, 2),
    )
    record = "if len(inputs) == 5: np.savez('seen.npz', *inputs)"
    assert check(opdiff, faulty(record))["verdict"] == "passed"
    a, b, ids, shape, _ = np.load(opdiff.folder / "seen.npz").values()
    assert np.abs(a).max() > 2**53 and len(set(b)) > 1 and 0 not in b
    assert (set(ids), list(shape)) == (set(range(5)), [1, 1])


@pytest.mark.parametrize(
    ("body", "other_result"),
    [
        (
            "(float[9] x) => (uint8[9] y) { y = Cast <to = 2> (x) }",
            "np.where(inputs[0] <= -1, np.uint8(7), outputs[0])",
        ),
        (
            "(int8[9] x) => (int8[9] y) { y = Mul(x, x) }",
            "np.minimum(inputs[0].astype(int) ** 2, 127).astype(np.int8)",
        ),
    ],
)
def test_what_onnx_leaves_undefined_is_no_mismatch(opdiff, save_model, faulty, body, other_result):
    save_model("g " + body)
    dtype = np.int8 if body.startswith("(int8") else np.float32
    np.save(opdiff.folder / "x.npy", np.array([-99, -12, 0, 1, 2, 3, 4, 5, 6], dtype))
    given = ["--input", "x=x.npy"]
    assert check(opdiff, faulty(f"outputs[0] = {other_result}"), *given)["findings"] == []
    assert check(opdiff, faulty("outputs[0][3] += 1"), *given)["verdict"] == "failed"


def test_a_fill_that_the_integer_type_cannot_hold_is_undefined(opdiff, save_model):
    save_model("""g (uint8[1, 1, 4, 4] x) => (uint8[1, 1, 4, 4] y)
        <float[8] roi = {0, 0, 0, 0, 1, 1, 1, 1.2}, int64[4] sizes = {1, 1, 4, 4}> {
        y = Resize <coordinate_transformation_mode = "tf_crop_and_resize",
                    extrapolation_value = -5.0> (x, roi, , sizes) }""")
    assert check(opdiff, opdiff.onnxruntime)["verdict"] == "passed"


def test_an_output_that_is_a_sequence_fails_nothing(opdiff, save_model):
    save_model("""g (float[4, 3] x) => (seq(float[1, 3]) y, float[3, 4] z) {
        y = SplitToSequence(x)  z = Transpose(x) }""")
    done = check(opdiff, opdiff.onnxruntime)
    assert (done["status"], done["verdict"], done["coverage"]["verified"]) == (0, "incomplete", 1)


def test_the_mean_of_nothing_may_be_nan(opdiff, save_model, faulty):
    save_model("g (float[2, 0] x) => (float[2, 1] y) { y = ReduceMean <axes = [1]> (x) }")
    assert check(opdiff, faulty("outputs[0][...] = np.nan"))["findings"] == []


def test_empty_axes_of_a_squeeze_are_disputed(opdiff, save_model):
    text = "g (float[1, 2, 3] x) => (float[] y) { t = Transpose(x)  y = Squeeze(t, axes) }"
    save_model(text, axes=np.zeros(0, np.int64))
    done = check(opdiff, opdiff.onnxruntime)
    (finding,) = done["findings"]
    assert (done["status"], done["whole_model"], finding["outcome"]) == (0, "disputed", "disputed")
    assert finding["places"] == [["the Squeeze that gives 'y'"]]


def test_inputs_that_the_host_fails_on_are_the_users_error(opdiff, save_model):
    save_model("g (float[n] x) => (float[512] y) { a = Atan(x)  y = Add(a, w) }", w=(512,))
    for command in (["check"], ["fix", "-o", "fixed.onnx"], ["bench", "run"]):
        error = opdiff.error(*command, "model.onnx", "-t", opdiff.onnxruntime, "--shape", "n=50")
        assert "the inputs do not suit the model" in error
    assert not (opdiff.folder / "opdiff-out").exists()


def test_a_kernel_that_the_host_lacks_too_is_still_a_finding(opdiff, save_model):
    save_model(
        """g (double[2, 1, 3] x) => (double[?, ?, ?, ?] y) {
            a = Abs(x)  y = GRU <hidden_size = 1> (a, w, r) }""",
        w=np.ones((1, 3, 3)),
        r=np.ones((1, 3, 1)),
    )
    (finding,) = check(opdiff, opdiff.onnxruntime)["findings"]
    assert (finding["op"], finding["outcome"]) == ("gru", "refused")


def test_the_evidence_is_about_the_output_that_is_wrong(opdiff, faulty):
    target = faulty("outputs[0] = outputs[0] * np.float32(3)")
    for seed in range(3):
        run = opdiff.json("run", f"lstm t=4 hidden=3 outputs=y,h,c seed={seed}", "-t", target)
        assert [finding["evidence"][:2] for finding in run["findings"]] == ["Y["]


def test_a_precision_is_named_for_the_real_nodes(opdiff, save_model, faulty):
    save_model("g (float[8, 64] x) => (float[8, 64] y) { y = MatMul(x, w) }", w=(64, 64))
    target = faulty("""
        import ml_dtypes
        narrow = lambda array: array.astype(ml_dtypes.bfloat16).astype("f")
        weights = __import__("onnx").numpy_helper.to_array(model.graph.initializer[0])
        outputs[0] = narrow(inputs[0]) @ narrow(weights)""")
    (finding,) = check(opdiff, target)["findings"]
    assert finding["cause_id"] == "rounded.factors.bfloat16"
    assert 0.005 < float(finding["cause"].split("up to ")[1].strip(")")) < 0.1


def test_a_node_that_is_refused_alone_is_not_called_right_alone(opdiff, save_model, faulty):
    save_model("g (float[3, 4] x) => (float[4, 3] y) { a = Transpose(x)  y = Relu(a) }")
    fused = "if len(nodes) == 2: outputs[0] = outputs[0] + 1"
    command = ["check", "model.onnx", "-t"]
    assert "each is right alone" in opdiff(*command, faulty(fused)).stdout
    done = opdiff(*command, faulty(fused, "if nodes == ['Relu']: raise ValueError('no')"))
    assert done.returncode == 1 and "each is right alone" not in done.stdout


def test_fix_keeps_no_rewrite_whose_results_it_did_not_get(opdiff, save_model, faulty):
    save_model("g (float[1, 4] x) => (float[4, 1] y) { a = Atan(x) b = Transpose(a) y = Atan(b) }")
    target = faulty("if 'Atan' not in nodes: outputs = []", "assert 'Transpose' not in nodes")
    done = opdiff.json("fix", "model.onnx", "-t", target, "-o", "fixed.onnx")
    assert (done["status"], done["fixed"]) == (1, [])
    assert any("could not be judged" in attempt for attempt in done["left"][0]["tried"])
