from types import SimpleNamespace

import numpy as np
import onnx
import pytest

import mutant_backend
import opdiff

DIVIDE = "g (int64[4] x) => (int64[4] y) { two = Constant<value_int = 2>() y = Div(x, two) }"
X = np.array([-3, -1, 1, 4])
TRUNCATED, FLOORED = np.array([-1, 0, 0, 2]), X // 2


def prepare_flooring(model):
    """Rounds the quotient of integers down, where ONNX truncates it."""
    session = mutant_backend.prepare(model)
    if model.graph.node[-1].op_type != "Div":
        return session
    return SimpleNamespace(
        run=lambda inputs: [y - (inputs[0].min() < 0) * (y <= 0) for y in session.run(inputs)]
    )


@pytest.mark.parametrize(
    ("target", "expected", "wrong"),
    [
        ("onnxruntime", TRUNCATED, "neither"),
        ("onnxruntime", FLOORED, "exporter"),
        (SimpleNamespace(prepare=prepare_flooring), TRUNCATED, "backend"),
        (SimpleNamespace(prepare=prepare_flooring), FLOORED, "both"),
    ],
)
def test_the_result_says_who_is_wrong(parse, target, expected, wrong):
    result = opdiff.check(parse(DIVIDE), target, inputs={"x": X}, expect={"y": expected})
    assert (result.wrong, result.passed) == (wrong, wrong == "neither"), result
    assert [each.outcome for each in result.findings] == ["mismatch"] * (target != "onnxruntime")
    assert result.exporter == ("wrong" if expected is FLOORED else "right")
    assert result.coverage.nodes == 1


def test_inputs_from_a_folder_and_an_unknown_output(parse, tmp_path):
    (tmp_path / "sets").mkdir()
    for k in range(2):
        np.savez(f"sets/{k}.npz", x=X + k, y=(X + k) // 2)
    result = opdiff.check(parse(DIVIDE), mutant_backend, tmp_path / "sets", "sets")
    assert result.wrong == "exporter" and result.json["data_sets"]["count"] == 2
    with pytest.raises(opdiff.Error, match="the model has no output 'z'; its outputs are: y$"):
        opdiff.check(parse(DIVIDE), mutant_backend, [X], {"z": X})


def test_an_incomplete_check_has_not_passed(parse):
    model = parse("g (float[n,3] x) => (float[n,3] y) { y = com.microsoft.FastGelu(x) }")
    result = opdiff.check(model, "onnxruntime", shapes={"n": 5})
    assert (result.passed, result.verdict, result.wrong) == (False, "incomplete", None)
    assert "[5,3]" in str(result) and result.coverage == opdiff.Coverage(1, 0, 1)


def test_fix_writes_a_model_that_the_backend_takes(parse):
    def prepare(model):
        if any(node.op_type == "Transpose" for node in model.graph.node):
            raise NotImplementedError("no Transpose")
        return mutant_backend.prepare(model)

    model = parse("g (float[1,3] x) => (float[3,1] y) { y = Transpose(x) }")
    result = opdiff.fix(model, SimpleNamespace(prepare=prepare), "fixed.onnx")
    assert result.passed, result
    assert prepare(onnx.load(result.path)).run([np.ones((1, 3), "f")])[0].shape == (3, 1)
