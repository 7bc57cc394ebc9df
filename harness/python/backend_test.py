import re
import unittest

import numpy as np
import onnx.backend.test
import pytest
from onnx import helper

import opdiff

X = np.array([[1, -2], [3, 4]], "f4")
# docs/readings.md says why their stored outputs are wrong.
EXPECTED_FAILURES = r"test_(dft_inverse|cast.*_to_FLOAT4E2M1)"


def run_onnx_tests(pattern):
    """Gives the names of the tests that passed, were skipped and failed."""
    classes = onnx.backend.test.BackendTest(opdiff.backend).test_cases
    del classes["OnnxBackendRealModelTest"]  # large, and some would be downloaded
    passed, skipped, failed = [], [], []
    for tests in classes.values():
        for name in filter(re.compile(rf"test_({pattern}).*_cpu").fullmatch, dir(tests)):
            result = unittest.TestResult()
            tests(name).run(result)
            (skipped if result.skipped else passed if result.wasSuccessful() else failed).append(
                name
            )
    return passed, skipped, failed


def test_onnx_runs_a_sample_of_its_tests():
    passed, skipped, failed = run_onnx_tests("lstm|resize_down|if|string_concat|.*INT4_to|training")
    assert not failed and len(passed) > 30
    assert all(re.match("test_(string_concat|if_seq|if_opt|training)", name) for name in skipped)


@pytest.mark.long
def test_onnx_runs_all_its_tests():
    passed, _, failed = run_onnx_tests("")
    assert [name for name in failed if not re.match(EXPECTED_FAILURES, name)] == []
    assert len(passed) >= 1658


def test_a_session(parse):
    model = parse("g (float[2,2] x) => (float[2,2] y, float[2,2] z) { y = Relu(x) z = Neg(x) }")
    session = opdiff.backend.prepare(model)
    model.Clear()
    for inputs in (X, [X], {"x": X}):
        outputs = session.run(inputs)
        assert outputs[0].tolist() == [[1, 0], [3, 4]] and outputs["z"].tolist() == (-X).tolist()


def test_a_node():
    node = helper.make_node("Clip", ["x", "", "high"], ["y"])
    assert opdiff.backend.run_node(node, [X, np.float32(2)])[0].tolist() == [[1, -2], [2, 2]]


def test_what_the_reference_lacks_is_refused_at_once(parse):
    model = parse("g (float[2,2] x) => (float[2,2] y) { y = com.microsoft.FastGelu(x) }")
    assert not opdiff.backend.is_compatible(model)
    with pytest.raises(opdiff.Error, match="no operator com.microsoft.FastGelu"):
        opdiff.backend.prepare(model)
    with pytest.raises(opdiff.Error, match="only on the CPU"):
        opdiff.backend.prepare(model, "CUDA")
