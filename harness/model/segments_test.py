"""`check` on deep models: every node is verified, and a fault is placed wherever it hides."""

import numpy as np
import pytest

BLOCKS = 10
# Each block has one more channel, so a fault can pick a layer by its shape, as real ones do.
WEIGHTS = {f"w{k}": (k + 3, k + 2, 3, 3) for k in range(BLOCKS)}
BODY = " ".join(
    f"c{k} = Conv <pads = [1, 1, 1, 1]> (r{k}, w{k})  r{k + 1} = Relu(c{k})" for k in range(BLOCKS)
)
DEEP = f"g (float[1, 2, 6, 6] r0) => (float[1, {BLOCKS + 2}, 6, 6] r{BLOCKS}) {{ {BODY} }}"

# Scales the weights of the Conv with 9 filters, if `applies` holds for it.
SCALE_ONE_LAYER = """
from onnx import numpy_helper
outputs = [port.name for port in model.graph.output]
makers = {{name: node.op_type for node in model.graph.node for name in node.output}}
for weights in model.graph.initializer:
    for conv in model.graph.node:
        is_layer = conv.op_type == "Conv" and conv.input[1] == weights.name and weights.dims[0] == 9
        if is_layer and {applies}:
            scaled = numpy_helper.to_array(weights) * np.float32({factor})
            weights.CopyFrom(numpy_helper.from_array(scaled, weights.name))
"""


def check(opdiff, target, *options):
    return opdiff.json("check", "model.onnx", "-t", target, *options)


def test_every_node_of_a_deep_model_is_verified(opdiff, save_model):
    save_model(DEEP, **WEIGHTS)
    done = check(opdiff, opdiff.onnxruntime)
    assert (done["verdict"], done["whole_model"], done["distinct_pieces"]) == ("passed", "pass", 0)
    assert done["coverage"] == {"nodes": 2 * BLOCKS, "verified": 2 * BLOCKS, "compared": 0}


@pytest.mark.parametrize(
    ("applies", "factor", "nodes"),
    [
        ("True", 1.0001, ["c6"]),
        ("conv.output[0] not in outputs", 1.0001, ["c6", "r7"]),
        ("conv.input[0] in makers and conv.input[0] not in outputs", 1.01, ["r6", "c6"]),
    ],
    ids=["in_one_layer", "fused_inside_a_segment", "fused_across_a_tap"],
)
def test_a_small_fault_in_one_layer_is_placed(opdiff, save_model, faulty, applies, factor, nodes):
    save_model(DEEP, **WEIGHTS)
    done = check(opdiff, faulty(on_load=SCALE_ONE_LAYER.format(applies=applies, factor=factor)))
    (finding,) = done["findings"]
    (place,) = finding["places"]
    assert [title.split("'")[1] for title in place] == nodes
    assert done["verdict"] == "failed"
    assert done["output_errors"][0].startswith(f"The output 'r{BLOCKS}' is off by up to")


@pytest.mark.parametrize("width", [64, 20000])
def test_float16_weights_show_in_a_layer_of_any_width(opdiff, save_model, faulty, width):
    text = f"g (float[2, {width}] x) => (float[2, 32] y) {{ y = MatMul(x, w) }}"
    save_model(text, w=(width, 32))
    target = faulty("""
        weights = __import__("onnx").numpy_helper.to_array(model.graph.initializer[0])
        outputs[0] = inputs[0] @ weights.astype(np.float16).astype("f")""")
    (finding,) = check(opdiff, target)["findings"]
    assert finding["outcome"] == "imprecise" and "float16" in finding["cause"]


@pytest.mark.parametrize("low", [-1, 0])
def test_a_long_sum_that_is_added_one_by_one_is_right(opdiff, save_model, faulty, low):
    random = np.random.default_rng(1)
    weights = random.uniform(low, 1, (50000, 8)).astype("f")
    np.save(opdiff.folder / "x.npy", random.uniform(low, 1, (1, 50000)).astype("f"))
    save_model("g (float[1, 50000] x) => (float[1, 8] y) { y = MatMul(x, w) }", w=weights)
    target = faulty("""
        weights = __import__("onnx").numpy_helper.to_array(model.graph.initializer[0])
        outputs[0] = np.add.accumulate(inputs[0].T * weights, axis=0)[-1:]""")
    assert check(opdiff, target, "--input", "x=x.npy")["findings"] == []


def test_what_follows_a_random_operator_is_verified(opdiff, save_model):
    text = "g (float[4, 4] x) => (float[4, 4] y) { r = RandomNormalLike(x)  y = MatMul(r, w) }"
    save_model(text, w=(4, 4))
    done = check(opdiff, opdiff.onnxruntime)
    assert done["verdict"] == "passed" and "taken from the target" in done["notes"][-1]


def test_the_time_limit_leaves_nodes_unverified(opdiff, save_model, faulty):
    save_model(DEEP, **WEIGHTS)
    done = check(opdiff, faulty("time.sleep(0.3)"), "--time", "100ms")
    assert (done["verdict"], done["coverage"]["verified"]) == ("incomplete", 0)
    assert [group["reason"] for group in done["unverified"]] == ["the time limit was reached"]


def test_a_near_tie_before_a_resize_is_no_false_alarm(opdiff, save_model):
    save_model(
        """g (float[1, 16, 16, 16] x) => (float[1, 16, 32, 32] y)
             <float step = {0.03125}, int8 zero = {0}, float[4] scales = {1, 1, 2, 2}> {
            c = Conv <pads = [1, 1, 1, 1]> (x, k)
            q = QuantizeLinear(c, step, zero)
            d = DequantizeLinear(q, step, zero)
            y = Resize <mode = "linear"> (d, "", scales) }""",
        k=(16, 16, 3, 3),
    )
    done = opdiff.json("check", "model.onnx", "-t", opdiff.onnxruntime + ",opt=none")
    assert (done["verdict"], done["findings"]) == ("passed", [])


def test_a_fusion_of_onnx_runtime_is_placed_and_its_cure_is_found(opdiff, failing_inputs):
    folder = failing_inputs / "backends" / "layer_norm_keepdims0"
    done = opdiff.json("check", folder, "-t", opdiff.onnxruntime)
    assert (done["verdict"], done["cure"]) == ("failed", "opt=none")
    assert opdiff.json("check", folder, "-t", opdiff.onnxruntime + ",opt=none")["status"] == 0


def test_products_that_overflow_are_not_taken_for_a_precision(opdiff, save_model):
    save_model(
        """g (uint8[4, 512] x) => (float[4, 16] y) <float s = {0.02}, uint8 z = {0}, int8 n = {0}> {
            a = DequantizeLinear(x, s, z) b = DequantizeLinear(w, s, n) y = MatMul(a, b) }""",
        w=np.random.default_rng(0).normal(0, 70, (512, 16)).clip(-127, 127).astype(np.int8),
    )
    # It fuses the three nodes, and adds each pair of products in 16 bits.
    kernel = """
        import numpy as np, onnx.numpy_helper, types
        constants = {t.name: onnx.numpy_helper.to_array(t) for t in model.graph.initializer}
        def run(inputs):
            of_x, of_w = sorted(model.graph.node[:2], key=lambda node: node.input[0] in constants)
            products = inputs[0].astype(int)[:, :, None] * constants[of_w.input[0]]
            pairs = np.add.reduceat(products, range(0, products.shape[1], 2), 1)
            scale = constants[of_x.input[1]] * constants[of_w.input[1]]
            return [(PAIRS).sum(1).astype('f') * scale]
        if nodes == ['DequantizeLinear'] * 2 + ['MatMul'] and len(model.graph.output) == 1:
            return types.SimpleNamespace(run=run)"""
    for pairs, overflows in ("pairs.clip(-32768, 32767)", True), ("pairs[:, 1:]", False):
        target = opdiff.backend(kernel.replace("PAIRS", pairs))
        (finding,) = opdiff.json("check", "model.onnx", "-t", target)["findings"]
        assert finding["outcome"] == "mismatch"
        assert (finding["cause_id"] == "byte_products_overflow") == overflows


def test_a_later_call_is_looked_into_only_for_a_new_wrong_segment(opdiff, save_model, faulty):
    layers = " ".join(f"v{k + 1} = MatMul(v{k}, w)" for k in range(9))
    save_model(
        f"""g (float[1, 4] x) => (float[1, 4] y) {{ v0 = Sin(x) {layers} y = Cos(v9) }}""",
        w=np.eye(4, dtype="f"),
    )
    for name, value in ("a", 0.5), ("b", 0.25), ("c", -0.5):
        np.savez(opdiff.folder / name, x=np.full((1, 4), value, "f"))
    target = faulty(
        on_load="for node in model.graph.node: node.op_type = node.op_type.replace('Sin', 'Tanh')",
        on_run="""
        for k, port in enumerate(model.graph.output):
            is_cos = any(n.op_type == 'Cos' and port.name in n.output for n in model.graph.node)
            if is_cos and inputs[0].max() < 0: outputs[k] = outputs[k] + 1""",
    )

    def check(*names):
        inputs = [word for name in names for word in ("--input", f"{name}.npz")]
        result = opdiff.json("check", "model.onnx", "-t", target, *inputs)
        return sum(len(each["places"]) for each in result["findings"]), result["distinct_pieces"]

    assert check("a", "b") == check("a")
    assert check("a", "b", "c")[0] == 2


def test_taps_after_a_recurrent_layer_pass_onnxs_checker(opdiff, save_model, faulty):
    save_model(
        """g (float[3, 1, 2] x) => (float[3, 1, 1, 4] y) {
            h = GRU <hidden_size = 4> (x, w, r)  a = MatMul(h, m)  y = MatMul(a, m) }""",
        w=(1, 12, 2),
        r=(1, 12, 4),
        m=(4, 4),
    )
    # ONNX's base class of backends does this.
    target = faulty(on_load="import onnx; onnx.checker.check_model(model)")
    result = check(opdiff, target)
    assert (result["verdict"], result["notes"]) == ("passed", [])
