"""A report's script stands alone, fails while the fault is there, and passes once it is mended."""

import re
import subprocess
import sys

import pytest


def report_of(opdiff, finding):
    return (opdiff.folder / finding["path"] / "report.md").read_text()


def paste(opdiff, finding, python=sys.executable):
    """Runs the script in the report, away from the finding's folder."""
    script = re.search(r"^```python\n(.*?)^```$", report_of(opdiff, finding), re.M | re.S)[1]
    assert script == (opdiff.folder / finding["path"] / "minimal.py").read_text()
    assert script.count("\n") <= 45
    return subprocess.run(
        [python, "-c", script], env=opdiff.environment, capture_output=True, text=True
    )


def changing_outputs(opdiff, change):
    """A backend that applies `change` to its first output `y`, unless it is mended."""
    return opdiff.backend(f"""
        import itertools, types, numpy as np
        session, calls = mutant_backend.prepare(model), itertools.count()
        def run(inputs):
            (y, *rest), call = session.run(inputs), next(calls)
            return [y if "MENDED" in os.environ else {change}, *rest]
        return types.SimpleNamespace(run=run)
    """)


@pytest.mark.parametrize(
    ("line", "change"),
    [
        ("lstm t=2 hidden=2 clip=0.25", "y * np.float32(1.001)"),
        ("gru t=2 hidden=2 type=float16", "y * np.nan"),
        ("gru t=2 hidden=2 calls=2", "y + call"),
        ("transpose shape=2,3", "y[None]"),
        ("transpose shape=2,3 type=int64 values=large", "y ^ 1"),
        ("transpose shape=2,3 type=bfloat16 opset=21", "-y"),
        ("transpose shape=2,3 type=complex64", "y.conj()"),
        ("transpose shape=4,8 values=special", "np.where(np.isnan(y), np.float32(0), y)"),
        ("resize shape=2 sizes=4000 mode=linear", "y + (y.size > 3000)"),
    ],
)
def test_the_script_shows_the_fault_until_it_is_mended(opdiff, line, change):
    (finding,) = opdiff.json("run", line, "-t", changing_outputs(opdiff, change))["findings"]
    shown = paste(opdiff, finding)
    assert "AssertionError" in shown.stderr
    assert re.search("actual: .*\nexpected: ", shown.stdout, re.S)
    opdiff.environment["MENDED"] = "1"
    mended = paste(opdiff, finding)
    assert mended.returncode == 0, mended.stderr


def test_the_script_honours_the_target_s_options(opdiff):
    line = "slice shape=4 starts=3 ends=2147483647 steps=-1"
    (finding,) = opdiff.json("run", line, "-t", f"{opdiff.onnxruntime},opt=none")["findings"]
    assert "ORT_DISABLE_ALL" in report_of(opdiff, finding)
    assert "AssertionError" in paste(opdiff, finding).stderr


def test_a_tflite_script_holds_its_model(opdiff):
    delegate = opdiff.program.rpartition("/")[0] + "/libtest_delegate.so"
    target = f"litert:delegate={delegate},delegate.wrong=lstm"
    (finding,) = opdiff.json("run", "tfl.lstm t=3 hidden=4 type=int8", "-t", target)["findings"]
    assert "tfl_ops#tflunidirectional_sequence_lstm_" in report_of(opdiff, finding)
    python = opdiff.json("targets", "install", "litert")["python"]
    assert "AssertionError" in paste(opdiff, finding, python).stderr
    script = (opdiff.folder / finding["path"] / "minimal.py").read_text()
    mended = script.replace('{"wrong": "lstm"}', "{}")
    assert subprocess.run([python, "-c", mended], capture_output=True).returncode == 0


def test_a_case_that_is_too_large_points_to_the_folder(opdiff):
    target = changing_outputs(opdiff, "y + (y.size > 5000)")
    (finding,) = opdiff.json("run", "transpose shape=80,80", "-t", target)["findings"]
    assert "since the case is too large" in report_of(opdiff, finding)
    assert "python reproduce.py" in report_of(opdiff, finding)
    assert not (opdiff.folder / finding["path"] / "minimal.py").exists()


def test_the_report_links_the_opset_s_definition_and_gives_the_clause_at_fault(opdiff):
    line = "lstm t=3 hidden=4 clip=0.25 opset=17"
    (finding,) = opdiff.json("run", line, "-t", opdiff.mutant("lstm_clip_ignored"))["findings"]
    report = report_of(opdiff, finding)
    assert "onnx__LSTM.html#lstm-14), as we read it: `clip` limits" in report
    assert "peephole" not in report
