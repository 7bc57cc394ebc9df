import numpy as np
import onnx
from onnx import numpy_helper

from node_tests import difference, run_tests


def test_every_node_test_passes_or_is_accounted_for(opdiff):
    results = run_tests(opdiff.program)
    assert len(results) == 1765
    assert [result for result in results if result.outcome == "unexplained"] == []
    assert sum(result.outcome == "passed" for result in results) >= 1400


def test_a_difference_in_value_type_or_shape_counts(tmp_path):
    def from_ones(array):
        onnx.save_tensor(numpy_helper.from_array(array), tmp_path / "actual.pb")
        onnx.save_tensor(numpy_helper.from_array(np.ones(2, "f4")), tmp_path / "expected.pb")
        return difference(tmp_path / "actual.pb", tmp_path / "expected.pb", 1e-3, 1e-7)

    assert from_ones(np.array([1, 1.0009], "f4")) is None
    assert "1 of 2 elements" in from_ones(np.array([1, 1.0011], "f4"))
    assert "float64" in from_ones(np.ones(2, "f8"))
    assert "(1, 2)" in from_ones(np.ones((1, 2), "f4"))
