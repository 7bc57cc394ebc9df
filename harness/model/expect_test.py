"""With the source framework's outputs, `check` tells whether the exporter or the backend is wrong."""

import numpy as np
import onnx
import pytest

X = np.array([7, -7, 9, -8], np.int64)
DIVIDE = "g (int64[4] x) => (int64[4] y) <int64 two = {2}> { y = Div(x, two) }"
TRUNCATED, FLOORED = np.array([3, -3, 4, -4]), X // 2
ADDS_ONE = "if 'Div' in nodes: outputs[-1] = outputs[-1] + 1"


def check(opdiff, target, x, y, *options):
    np.save(opdiff.folder / "x.npy", x)
    np.save(opdiff.folder / "y.npy", y)
    given = ["--input", "x=x.npy", "--expect", "y=y.npy"]
    return ["check", "model.onnx", "-t", target, *given, *options]


@pytest.mark.parametrize(
    "expected, fault, wrong, last_line",
    [
        (TRUNCATED, "pass", "neither", "Passed."),
        (FLOORED, "pass", "exporter", "Failed: the exporter is wrong."),
        (TRUNCATED, ADDS_ONE, "backend", "Failed: 1 finding."),
        (
            FLOORED,
            ADDS_ONE,
            "both",
            "Failed: the exporter is wrong, and the backend has 1 finding.",
        ),
    ],
)
def test_each_party_is_held_to_the_reference(
    opdiff, save_model, faulty, expected, fault, wrong, last_line
):
    save_model(DIVIDE)
    done = opdiff(*check(opdiff, faulty(fault), X, expected))
    assert done.returncode == (wrong != "neither")
    assert done.stdout.splitlines()[-1].startswith(last_line)
    stored = opdiff.stored_checks()[0]["expect"]
    assert stored["wrong"] == wrong
    for party in "exporter", "backend":
        verdict = "wrong" if wrong in (party, "both") else "right"
        assert f"The {party} is {verdict}:" in done.stdout
        assert stored[party] == verdict
    if expected is FLOORED:
        assert "At [1] the file gives -3, and the framework gave -4." in done.stdout


def test_a_backend_that_agrees_with_the_framework_does_not_clear_the_exporter(
    opdiff, save_model, faulty
):
    save_model(DIVIDE)
    floors = faulty("if nodes == ['Div']: outputs[0] = inputs[0] // 2")
    assert opdiff.json(*check(opdiff, floors, X, FLOORED))["expect"]["wrong"] == "both"


def test_the_exporter_is_judged_even_if_the_target_refuses_the_model(opdiff, save_model, faulty):
    save_model(DIVIDE)
    result = opdiff.json(*check(opdiff, faulty(on_load="assert 'Div' not in nodes"), X, FLOORED))
    assert (result["expect"]["exporter"], result["expect"]["backend"]) == ("wrong", "unknown")


def test_rounding_is_allowed_and_a_small_fault_is_not(opdiff, save_model):
    save_model("g (float[64] x) => (float[64] y) { y = Tanh(x) }")
    x = np.linspace(-2, 2, 64, dtype="f")

    def exporter(y, *options):
        result = opdiff.json(*check(opdiff, opdiff.onnxruntime, x, y, *options))
        return result["expect"]["exporter"], result["verdict"], result["status"]

    assert exporter(np.tanh(x.astype("d")) * (1 + 1e-6)) == ("right", "passed", 0)
    assert exporter(np.tanh(x) * 1.0002) == ("wrong", "failed", 1)
    assert exporter(np.tanh(x) * 1.0002, "--rtol", "1e-3") == ("right", "passed", 0)
    assert exporter(np.tanh(x)[None], "--fail-on", "none") == ("wrong", "incomplete", 0)


def test_a_model_that_amplifies_rounding_accuses_nobody(opdiff, save_model):
    save_model(
        """g (float[8, 256] x) => (float[8, 8] y) <float k = {3000}> {
            a = MatMul(x, w) b = Mul(a, k) y = Sin(b) }""",
        w=(w := np.random.default_rng(1).uniform(-1, 1, (256, 8)).astype("f")),
    )
    x = np.random.default_rng(2).uniform(-1, 1, (8, 256)).astype("f")
    result = opdiff.json(*check(opdiff, opdiff.onnxruntime, x, np.sin(x @ w * np.float32(3000))))
    assert (result["expect"]["wrong"], result["verdict"]) == ("unknown", "incomplete")
    assert "amplify" in result["expect"]["reason"]


def test_the_host_can_clear_the_exporter_but_not_accuse_it(opdiff, save_model):
    save_model("g (float[2] x) => (float[2] y) { y = com.microsoft.QuickGelu <alpha = 1.0> (x) }")
    x = np.array([1, -2], "f")
    for y, verdict in (x / (1 + np.exp(-x)), "right"), (x, "unknown"):
        stored = opdiff.json(*check(opdiff, opdiff.onnxruntime, x, y))["expect"]
        assert (stored["exporter"], stored["against"]) == (verdict, "host")


def test_each_data_set_has_its_own_outputs(opdiff, save_model):
    save_model(DIVIDE)
    for k, x in enumerate([abs(X), X, abs(X) + 1]):
        (folder := opdiff.folder / "sets" / f"test_data_set_{k}").mkdir(parents=True)
        onnx.save_tensor(onnx.numpy_helper.from_array(x), folder / "input_0.pb")
        onnx.save_tensor(onnx.numpy_helper.from_array(x // 2), folder / "output_0.pb")
        np.savez(opdiff.folder / f"{k}.npz", x=x, y=x // 2)
    for folder, name in ("sets", "test_data_set_1"), (".", "1.npz"):
        given = ["--input", folder, "--expect", folder]
        stored = opdiff.json("check", "model.onnx", "-t", opdiff.onnxruntime, *given)["expect"]
        assert (stored["wrong_data_sets"], stored["worst"]["data_set"]) == (1, name)


def test_expected_outputs_that_cannot_be_compared_are_an_error(opdiff, save_model):
    save_model(DIVIDE)
    np.savez(opdiff.folder / "in.npz", x=X)
    np.savez(opdiff.folder / "out.npz", y=FLOORED)
    for arguments, message in [
        (["--expect", "out.npz"], "--input lacks: x int64[4]"),
        (["--input", "in.npz", "--expect", "z=out.npy"], "the model's outputs, which are: y"),
        (["--input", "in.npz", "--expect", "in.npz"], "the model's outputs, which are: y"),
        (["--input", "in.npz", "--expect", "."], "the inputs must be one too"),
        (["--input", "in.npz", "--calls", 2, "--expect", "out.npz"], "once for each call"),
    ]:
        assert message in opdiff.error("check", "model.onnx", "-t", opdiff.onnxruntime, *arguments)
