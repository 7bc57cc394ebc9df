"""`check --expect`: the reference stands between the framework and the backend."""

import numpy as np
import onnx
import pytest

RANDOM = np.random.default_rng(1)
X, W = (RANDOM.uniform(-1, 1, shape).astype("f") for shape in ((4, 64), (64, 64)))
LAYER = "g (float[4,64] x) => (float[4,64] y) { t = MatMul(x, w) y = Tanh(t) }"
Y = np.tanh(X @ W)


@pytest.fixture
def check(opdiff):
    def check(y, *options, x=X):
        np.save(opdiff.folder / "x", x)
        np.save(opdiff.folder / "y", y)
        arguments = ["--input=x=x.npy", "--expect=y=y.npy", "--text=text", *options]
        report = opdiff.json("check", "model.onnx", "-t", opdiff.onnxruntime, *arguments)
        return report["blame"], report["verdict"], report["status"]

    check.text = (opdiff.folder / "text").read_text
    return check


def test_rounding_passes_in_any_width(save_model, check):
    save_model(LAYER, w=W)
    assert check(np.tanh(X.astype("d") @ W)) == ("none", "passed", 0)
    assert check.text().endswith("Neither the exporter nor the backend is at fault.\nPassed.\n")


@pytest.mark.parametrize("y", [np.tanh(X @ W.astype("e").astype("f")), Y.T], ids=["small", "shape"])
def test_the_exporter_is_blamed_for_more_than_rounding(save_model, check, y):
    save_model(LAYER, w=W)
    assert check(y) == ("exporter", "failed", 1)
    assert check.text().endswith("Failed: the file differs from the framework.\n")


def test_the_user_may_allow_a_difference(save_model, check):
    save_model(LAYER, w=W)
    assert check(Y + 1e-3, "--atol=2e-3") == ("none", "passed", 0)
    assert check(Y + 1e-3, "--fail-on=crash") == ("exporter", "incomplete", 0)


def test_a_model_that_amplifies_rounding_blames_nobody(save_model, check):
    text = "g (float[4,64] x) => (float[4,64] y) { t = MatMul(x, w) y = Sin(t) }"
    save_model(text, w=W * 1000)
    assert check(np.sin(X @ (W * 1000))) == ("unknown", "incomplete", 0)
    assert "Rounding errors alone can move it as far" in check.text()


def test_a_quantised_file_blames_nobody(save_model, check):
    text = """g (float[4,64] x) => (float[4,64] y) {
        q = QuantizeLinear(x, s, z) y = DequantizeLinear(q, s, z) }"""
    save_model(text, s=np.array(0.01, "f"), z=np.array(0, "i1"))
    assert check(X) == ("unknown", "incomplete", 0)
    assert check(X, "--atol=0.001") == ("exporter", "failed", 1)


def test_the_host_cannot_accuse_the_exporter(save_model, check):
    save_model("g (float[4,64] x) => (float[4,64] y) { y = com.microsoft.QuickGelu(x) }")
    assert check(X / (1 + np.exp(-1.702 * X))) == ("none", "incomplete", 0)
    assert check(X) == ("unknown", "incomplete", 0)


def test_the_reference_computes_functions(opdiff, save_model, check):
    save_model("""g (float[4,64] x) => (float[4,64] y) { y = mine.Flip(x) }
        <domain: "mine", opset_import: ["" : 17]> Flip (a) => (b) { b = Neg(a) }""")
    assert onnx.load(opdiff.folder / "model.onnx").functions
    assert check(X) == ("exporter", "failed", 1)


def test_bad_arguments_are_named(opdiff, save_model):
    save_model(LAYER, w=W)
    np.save(opdiff.folder / "x", X)
    command = ["check", "model.onnx", "-t", opdiff.onnxruntime, "--expect=y=x.npy"]
    assert "these are not given: x" in opdiff.error(*command)
    command.append("--input=x=x.npy")
    assert "one of the model's outputs: y" in opdiff.error(*command, "--expect=t=x.npy")
    assert "gives it 1 time for 2 calls" in opdiff.error(*command, "--calls=2")
