"""`fix` on planted faults: which rewrite it picks, where it reaches, and what it says."""

import numpy as np
import onnx
import onnxruntime
import pytest

FIX = ("fix", "model.onnx", "-o", "fixed.onnx", "-t")
BIDIRECTIONAL_LSTM = """g (float[time, batch, 3] x) => (float[time, 2, batch, 4] y) {
    y = LSTM <hidden_size = 4, direction = "bidirectional"> (x, w, r, b) }"""
LSTM_WEIGHTS = {"w": (2, 16, 3), "r": (2, 16, 4), "b": (2, 32)}


def refusing(faulty, *ops):
    """A target that refuses these operators, in subgraphs and in the functions that it calls."""
    return faulty(
        on_load=f"""
def look_at(nodes):
    for node in nodes:
        assert node.op_type not in {ops}, node.op_type + ' is not supported'
        for graph in [each.g for each in node.attribute] + list(model.functions):
            if graph.name == node.op_type or hasattr(graph, 'initializer'): look_at(graph.node)
look_at(model.graph.node)"""
    )


def assert_same_results(opdiff, *shapes, reach=1):
    onnx.checker.check_model(opdiff.folder / "fixed.onnx", full_check=True)
    for shape in shapes:
        inputs = {"x": np.random.default_rng(1).uniform(-reach, reach, shape).astype("f")}
        before, after = (
            onnxruntime.InferenceSession(opdiff.folder / name).run(None, inputs)
            for name in ("model.onnx", "fixed.onnx")
        )
        for old, new in zip(before, after, strict=True):
            np.testing.assert_allclose(new, old, atol=1e-5)


def rewrites_of(report):
    assert (report["status"], report["interface_changes"]) == (0, []), report
    return [step["rewrites"] for step in report["fixed"]]


def test_the_named_cause_picks_the_first_rewrite(opdiff, save_model):
    save_model(BIDIRECTIONAL_LSTM, **LSTM_WEIGHTS)
    done = opdiff.json(*FIX, opdiff.mutant("lstm_recurrent_bias_dropped"))
    assert rewrites_of(done) == [["the bias Rb folded into Wb"]]
    assert done["fixed"][0]["tried"] == []
    assert_same_results(opdiff, (5, 3, 3))


def test_a_rewrite_that_did_not_help_is_not_kept_in_a_chain(opdiff, save_model, faulty):
    save_model(
        """g (float[time, 1, 3] x) => (float[time, 1, 1, 4] y) {
            y = GRU <hidden_size = 4, linear_before_reset = 1> (x, w, r, b) }""",
        w=(1, 12, 3),
        r=(1, 12, 4),
        b=(1, 24),
    )
    no_bias = "for node in model.graph.node: del node.input[3 if node.op_type == 'GRU' else 99 :]"
    assert rewrites_of(opdiff.json(*FIX, faulty(on_load=no_bias))) == [["a Scan over one step"]]


@pytest.mark.parametrize(("refused", "loop"), [(["LSTM"], "Scan"), (["LSTM", "Scan"], "Loop")])
def test_a_symbolic_time_gets_a_loop(opdiff, save_model, faulty, refused, loop):
    save_model(BIDIRECTIONAL_LSTM, **LSTM_WEIGHTS)
    done = opdiff.json(*FIX, refusing(faulty, *refused), "--shape", "time=3")
    assert rewrites_of(done) == [[f"a {loop} over one step"]]
    assert_same_results(opdiff, (1, 1, 3), (7, 3, 3))


def test_same_padding_with_a_stride_suits_every_length(opdiff, save_model, faulty):
    save_model(
        """g (float[1, 2, h, w] x) => (float[1, 3, ?, ?] y) {
            y = Conv <auto_pad = "SAME_LOWER", strides = [2, 3]> (x, k) }""",
        k=(3, 2, 4, 2),
    )
    target = faulty(on_load="assert b'SAME' not in model.SerializeToString()")
    assert rewrites_of(opdiff.json(*FIX, target)) == [["the padding as a Pad"]]
    assert_same_results(opdiff, (1, 2, 5, 6), (1, 2, 6, 7), (1, 2, 7, 8))


def test_one_barrier_breaks_a_wrong_fusion(opdiff, save_model, faulty):
    save_model("g (float[2, 3] x) => (float[2, 3] y) { a = Exp(x) y = Sin(a) }")
    fused = """
        made_by = {node.output[0]: node.op_type for node in model.graph.node}
        if len(outputs) == 1 and any(n.op_type == "Sin" and made_by.get(n.input[0]) == "Exp"
                                     for n in model.graph.node):
            outputs[0] = outputs[0] + 1"""
    assert rewrites_of(opdiff.json(*FIX, faulty(fused))) == [["a Max as a barrier"]]
    assert_same_results(opdiff, (2, 3))


def test_loops_branches_and_functions_are_entered(opdiff, save_model, faulty):
    save_model(
        """g (float[n, 3] x) => (float[n, 3] y, float[n, 3] z, float[n, 3] f) <int64 two = {2}> {
            yes = Constant <value = bool {1}> ()
            y = Loop(two, yes, x) <body = b (int64 i, bool go, float[n, 3] v)
                                            => (bool on, float[n, 3] w) {
                on = Identity(go)
                w = mine.Smooth(v, shift) }>
            z = If(yes) <then_branch = t () => (float[n, 3] a) { a = Softplus(x) },
                         else_branch = u () => (float[n, 3] c) { c = Neg(x) }>
            f = mine.Smooth(z, x)
        }
        <domain: "mine", opset_import: ["" : 17]>
        Smooth (p, s) => (q) { t = Add(p, s) q = Softplus(t) }""",
        shift=(3,),
    )
    done = opdiff.json(*FIX, refusing(faulty, "Softplus"))
    assert rewrites_of(done) == [["Softplus as primitives"]] * 3
    assert_same_results(opdiff, (1, 3), (5, 3))


def test_a_branch_that_is_not_taken_is_rewritten_if_it_does_not_load(opdiff, save_model, faulty):
    save_model(
        """g (float[2, 3] x) => (float[2, 3] y) <float none = {-100}> {
            low = ReduceMin <keepdims = 0> (x)
            is_huge = Less(low, none)
            y = If(is_huge) <then_branch = t () => (float[2, 3] a) { a = Softplus(x) },
                             else_branch = u () => (float[2, 3] c) { c = Neg(x) }> }"""
    )
    done = opdiff.json(*FIX, refusing(faulty, "Softplus"))
    assert rewrites_of(done) == [["Softplus as primitives"]]
    assert_same_results(opdiff, (2, 3), reach=1000)


def test_a_named_length_that_cannot_change_is_no_obstacle(opdiff, save_model, faulty):
    save_model(
        """g (float[n, channels, w] x) => (float[n, 2, w] y) {
            y = Conv <auto_pad = "SAME_LOWER"> (x, k) }""",
        k=(2, 3, 2),
    )
    done = opdiff.json(*FIX, faulty(on_load="assert b'SAME' not in model.SerializeToString()"))
    assert rewrites_of(done) == [["explicit pads"]]
    assert "at one length of 'channels', since" in done["notes"][-1]
    assert_same_results(opdiff, (2, 3, 5))


def test_a_further_output_does_not_excuse_a_rewrite_for_one_length(opdiff, save_model, faulty):
    save_model(
        """g (float[n] x) => (float[1] y) <int64[1] last = {-1}, int64[1] end = {1000}> {
            a = Exp(x)
            y = Slice(a, last, end) }"""
    )
    # Only "Slice as Gather" suits this target, and that picks a fixed place.
    target = faulty(on_load="assert not ('Exp' in nodes and 'Slice' in nodes)")
    done = opdiff.json(*FIX, target)
    assert (done["status"], done["fixed"]) == (1, [])


@pytest.mark.parametrize("op", ["Div", "Mod"])
def test_integers_that_openvino_divides_as_floats(opdiff, save_model, op):
    save_model(f"g (int32[6] a, int32[6] b) => (int32[6] y) {{ y = {op}(a, b) }}")
    a = np.array([123456789, -123456789, 2**31 - 1, 100000001, -7, 33554431], "i4")
    b = np.array([1, 7, 3, -100000002, 2, 16777216], "i4")
    np.savez(opdiff.folder / "inputs.npz", a=a, b=b)
    done = opdiff.json(*FIX, "openvino:precision=f32", "--input", "inputs.npz")
    assert rewrites_of(done) == [["the quotient corrected by its remainder"]]


def test_a_target_that_loses_digits_of_its_inputs_is_named(opdiff, save_model):
    save_model("g (int64[2] a, int64[2] b) => (int64[2] y) { y = Div(a, b) }")
    np.savez(opdiff.folder / "inputs.npz", a=[2**40 + 3, 7], b=[3, 2])
    done = opdiff(*FIX, "openvino:precision=f32", "--input", "inputs.npz")
    assert done.returncode == 1 and "changes the int64 values of 'a'" in done.stdout


def test_a_rewrite_for_the_first_iteration_alone_is_not_kept(opdiff, save_model, faulty):
    save_model(
        """g (float[1, 3] x) => (float[?, ?] y) <int64 two = {2}, bool yes = {1}> {
            y = Loop(two, yes, x) <body = b (int64 i, bool go, float[?, ?] v)
                                            => (bool on, float[?, ?] w) {
                on = Identity(go)
                t = Transpose(v)
                w = Concat <axis = 1> (t, t) }> }"""
    )
    done = opdiff.json(*FIX, refusing(faulty, "Transpose"))
    assert (done["status"], done["fixed"], done["path"]) == (1, [], None)
    (left,) = done["left"]
    assert "first run" in left["tried"][0]


def test_a_failure_takes_a_few_lines_for_all_its_nodes(opdiff, save_model, faulty):
    layers = "\n".join(f"y{k} = GRU <hidden_size = 4> (x, w, r)" for k in range(2))
    save_model(
        f"g (float[time, 1, 3] x) => (float[?,?,?,?] y0, float[?,?,?,?] y1) {{ {layers} }}",
        w=(1, 12, 3),
        r=(1, 12, 4),
    )
    done = opdiff(*FIX, refusing(faulty, "GRU", "Scan", "Loop"))
    assert done.returncode == 1 and done.stdout.count("NOT FIXED") == 1
    assert len(done.stdout.splitlines()) <= 7 and "--shape" in done.stdout.splitlines()[1]


def test_the_time_limit_ends_the_search(opdiff, save_model, faulty):
    save_model("g (float[2] x) => (float[2] y) { y = Softplus(x) }")
    done = opdiff.json(*FIX, refusing(faulty, "Softplus"), "--time", "0.001s")
    assert (done["status"], done["path"]) == (1, None)
    assert "time limit" in done["left"][0]["tried"][0]


@pytest.mark.parametrize(("op", "is_recommended"), [("Softplus", True), ("Atan", False)])
def test_check_recommends_fix_only_with_a_rewrite(opdiff, save_model, faulty, op, is_recommended):
    save_model(f"g (float[2] x) => (float[2] y) {{ y = {op}(x) }}")
    done = opdiff("check", "model.onnx", "-t", refusing(faulty, op))
    assert (done.returncode, "`opdiff fix`" in done.stdout) == (1, is_recommended)


def test_an_option_that_cures_is_named_before_the_rewrites(opdiff, failing_inputs):
    model = failing_inputs / "backends" / "layer_norm_keepdims0"
    done = opdiff("fix", model, "-t", opdiff.onnxruntime, "-o", "fixed.onnx")
    assert done.returncode == 0 and "barrier" in done.stdout
    assert "option opt=none cures" in done.stderr
