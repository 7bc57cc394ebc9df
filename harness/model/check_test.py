"""`check` and `fix` on models with what real files have."""

import numpy as np
import onnx
import onnxruntime


def refusing(faulty, *ops):
    refuse = f"for op in {ops}:\n    if op in nodes: raise ValueError(op + ' is not supported')"
    return faulty(on_load=refuse)


def test_loops_branches_functions_and_external_data(opdiff, save_model):
    model = save_model(
        """g (float[batch, seq, 4] x, int64[batch, seq] ids) => (float[] y, float[] z) {
            e = Gather(table, ids)
            s = Add(x, e)
            f = mine.Flip <order = [1, 0, 2]> (s)
            n = Constant <value = int64 {2}> ()
            yes = Constant <value = bool {1}> ()
            y = Loop(n, yes, f) <body = b (int64 i, bool go, float[] v) => (bool on, float[] w) {
                on = Identity(go)
                w = Transpose <perm = [1, 0, 2]> (v) }>
            z = If(yes) <then_branch = t () => (float[] a) { a = Transpose(s) },
                         else_branch = u () => (float[] c) { c = Transpose(x) }>
        }
        <domain: "mine", opset_import: ["" : 17]>
        Flip <order> (p) => (q) { q = Transpose <perm: ints = @order> (p) }""".replace(
            "float[]", "float[?,?,?]"
        ),
        table=(300, 4),
    )
    onnx.save(model, opdiff.folder / "model.onnx", save_as_external_data=True)
    done = opdiff.json("check", "model.onnx", "-t", opdiff.onnxruntime, "--shape", "seq=5")
    assert done["generated_inputs"] == ["x float32[1,5,4]", "ids int64[1,5]"]
    assert (done["status"], done["counts"]) == (0, {"pass": 3, "unjudged": 1})
    assert [node["note"] for node in done["nodes"] if node["note"]] == [
        "these inputs do not take that branch"
    ]
    assert "seq" in opdiff.error("check", "model.onnx", "-t", opdiff.onnxruntime, "--shape", "t=5")


def test_each_refusal_is_reduced_and_shared_without_names_or_weights(opdiff, save_model, faulty):
    model = save_model(
        """secret_graph (float[1, 6, 20, 20] secret_in) => (float[1, 6, 20, 20] secret_out) {
            secret_a = Conv <pads = [1, 1, 1, 1]> (secret_in, secret_w)
            secret_b = Relu(secret_a)
            secret_c = Atan(secret_b)
            secret_out = Transpose <perm = [0, 1, 3, 2]> (secret_c) }""",
        secret_w=(6, 6, 3, 3),
    )
    done = opdiff.json("check", "model.onnx", "-t", refusing(faulty, "Conv", "Atan"))
    assert [finding["places"] for finding in done["findings"]] == [
        [["the Conv that gives 'secret_a'"]],
        [["the Atan that gives 'secret_c'"]],
    ]
    assert done["counts"] == {"pass": 1, "refused": 2}
    for finding in done["findings"]:
        assert opdiff.found_in(finding, [b"secret", model.graph.initializer[0].raw_data[:8]]) == []
        assert (opdiff.folder / finding["path"] / "model.onnx").stat().st_size < 300
        assert "is not supported" in opdiff.reproduce(finding).stderr

    failed = opdiff.json("fix", "model.onnx", "-t", refusing(faulty, "Atan"), "-o", "fixed.onnx")
    assert (failed["status"], failed["path"], len(failed["left"])) == (1, None, 1)


def test_a_fault_of_fusion_in_a_real_release(opdiff, save_model):
    save_model(
        """g (float[3, 3] x) => (float[3, 3] y) {
            a = Atan(x)
            t = Transpose <perm = [0, 1]> (a)
            y = Gemm(t, w) }""",
        w=(3, 3),
    )
    (finding,) = opdiff.json("check", "model.onnx", "-t", "onnxruntime@1.29.0")["findings"]
    assert (finding["outcome"], len(finding["places"][0]), finding["reproducer"]) == (
        "mismatch",
        2,
        "synthetic",
    )
    assert (
        opdiff.json("fix", "model.onnx", "-t", "onnxruntime@1.29.0", "-o", "fixed.onnx")["status"]
        == 0
    )


def test_real_values_are_written_only_on_request(opdiff, save_model):
    model = save_model("g (float[2, 3] x) => (float[2, 3] y) { y = MatMul(x, w) }", w=(3, 3))
    weights = model.graph.initializer[0].raw_data
    target = opdiff.backend(f"if {weights!r} in model.SerializeToString(): raise ValueError('no')")
    (finding,) = opdiff.json("check", "model.onnx", "-t", target)["findings"]
    assert (finding["reproducer"], finding["path"]) == ("needs_real_values", None)
    assert [path.name for path in (opdiff.folder / "opdiff-out").iterdir()] == [
        "check-private.json"
    ]
    (finding,) = opdiff.json("check", "model.onnx", "-t", target, "--keep-weights")["findings"]
    assert opdiff.found_in(finding, [weights]) == [weights]


def test_what_follows_an_unknown_operator_is_said_to_be_unjudged(opdiff, save_model):
    save_model(
        """g (float[2, 3] x) => (float[3, 2] y, float[3, 2] z) {
            y = Transpose(x)
            a = mine.Mystery(x)
            z = Transpose(a) }""",
    )
    done = opdiff.json("check", "model.onnx", "-t", opdiff.onnxruntime)
    assert [finding["places"] for finding in done["findings"]] == [
        [["the mine.Mystery that gives 'a'"]]
    ]
    assert [node["outcome"] for node in done["nodes"]] == ["pass", "unjudged"]


def test_fix_keeps_the_rest_of_the_file_and_never_its_input(opdiff, save_model, faulty):
    model = save_model("g (float[1, 4] x) => (float[4, 1] y) { a = Atan(x) y = Transpose(a) }")
    unknown = b"\xba\x3e\x06future"  # field 999
    for part in (model, model.graph, model.graph.node[0], model.graph.input[0]):
        part.MergeFromString(unknown)
    onnx.helper.set_model_props(model, {"author": "someone"})
    onnx.save(model, opdiff.folder / "model.onnx")
    target = refusing(faulty, "Transpose")
    assert "never overwrites" in opdiff.error(
        "fix", "model.onnx", "-t", target, "-o", "./model.onnx"
    )
    assert opdiff.json("fix", "model.onnx", "-t", target, "-o", "fixed.onnx")["status"] == 0
    fixed = (opdiff.folder / "fixed.onnx").read_bytes()
    assert fixed.count(unknown) == 4 and b"someone" in fixed


def test_symbolic_lengths_stay_unless_the_user_gives_them(opdiff, save_model, faulty):
    save_model(
        "g (float[seq, batch, 3] x) => (float[?,?,?,?] y) { y = GRU <hidden_size = 4> (x, w, r) }",
        w=(1, 12, 3),
        r=(1, 12, 4),
    )
    fix = ["fix", "model.onnx", "-t", refusing(faulty, "GRU", "Scan", "Loop"), "-o", "fixed.onnx"]
    (left,) = opdiff.json(*fix)["left"]
    assert any("unrolled" in attempt and "--shape" in attempt for attempt in left["tried"])
    done = opdiff.json(*fix, "--shape", "x=5,2,3")
    assert done["interface_changes"] == ["Input x float32[seq,batch,3] becomes float32[5,2,3]"]
    inputs = {"x": np.ones((5, 2, 3), "f")}
    before, after = (
        onnxruntime.InferenceSession(opdiff.folder / name).run(None, inputs)
        for name in ("model.onnx", "fixed.onnx")
    )
    np.testing.assert_allclose(after, before, atol=1e-5)


def test_a_stacked_state_becomes_inputs_where_nothing_else_runs(opdiff, save_model, faulty):
    save_model(
        """g (float[2, 3] state) => (float[1, 3] y)
            <int64[1] a = {0}, int64[1] b = {1}, int64[1] c = {2}> {
            p = Slice(state, a, b)
            q = Slice(state, b, c)
            y = Sub(p, q) }""",
    )
    done = opdiff.json(
        "fix", "model.onnx", "-t", refusing(faulty, "Slice", "Split", "Gather"), "-o", "fixed.onnx"
    )
    assert (done["status"], len(done["interface_changes"])) == (0, 3)
    assert [port.name for port in onnx.load(opdiff.folder / "fixed.onnx").graph.input] == [
        "state_0",
        "state_1",
    ]
