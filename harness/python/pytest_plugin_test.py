import re
from pathlib import Path

SUITE = """
import mutant_backend, opdiff, os

class Backend:
    def prepare(self, model):
        if os.environ.get("REFUSE"):
            raise ValueError("no")
        return mutant_backend.prepare(model)

test_mine = opdiff.Suite(Backend(), ops=["transpose"], cases=60, baseline="known.toml")
"""
FAULT = "transpose_high_rank_inverse"


def counts(output):
    return {word: int(n) for n, word in re.findall(r"(\d+) ([a-z]+)", output.splitlines()[-1])}


def test_a_baseline_turns_failures_into_expected_ones(run_pytest):
    Path("test_mine.py").write_text(SUITE)
    first = run_pytest(MUTANT_FAULT=FAULT)
    assert "FAILED test_mine.py::test_mine::campaign[transpose]" in first
    assert "FAILED test_mine.py::test_mine::golden[onnx-transpose-" in first
    accepted = counts(run_pytest("--opdiff-accept", MUTANT_FAULT=FAULT))
    assert accepted["xfailed"] == counts(first)["failed"] and "failed" not in accepted
    mended = run_pytest()
    assert "no longer fails" in mended and not {"failed", "xfailed"} & set(counts(mended))


def test_a_backend_cannot_pass_by_refusing(run_pytest):
    Path("test_mine.py").write_text(SUITE)
    output = run_pytest("-k", "001 or total", REFUSE="1")
    assert (
        counts(output)["skipped"] == 1 and "FAILED test_mine.py::test_mine::golden_total" in output
    )


def test_a_bad_suite_is_an_error_with_its_cause(run_pytest):
    Path("test_mine.py").write_text("import opdiff\nsuite = opdiff.Suite('onnxruntime', 'lstn')")
    output = run_pytest()
    assert counts(output) == {"error": 1} and "lstn" in output


def test_other_projects_load_nothing_more(run_pytest):
    Path("test_other.py").write_text(
        "import sys\ndef test():\n"
        "    loaded = {name for name in sys.modules if name.startswith(('opdiff', 'numpy'))}\n"
        "    assert loaded == {'opdiff', 'opdiff.pytest_plugin'}"
    )
    assert counts(run_pytest(OPDIFF="/absent")) == {"passed": 1}
