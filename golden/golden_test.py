"""The golden commands, on the real catalogue and on a user's own."""

import json
import shutil
import subprocess
import unittest
from pathlib import Path

import numpy as np
import onnx
import onnxruntime.backend
import pytest
from onnx.backend.test.loader import load_model_tests
from onnx.backend.test.runner import Runner

CATALOGUE = Path(__file__).parent / "catalogue"
OWN = ["--dir", "own"]


@pytest.fixture
def own(opdiff):
    """A user's catalogue with a line and a stored model."""
    opdiff.json("golden", "add", "tfl.lstm t=2 hidden=3 type=int8", "--name", "line", *OWN)
    model = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 17]>
        g (float[2,3] x) => (float[3,2] y) {y = Transpose(x)}""")
    onnx.save(model, opdiff.folder / "My Model.onnx")
    np.save(opdiff.folder / "x.npy", np.arange(6, dtype=np.float32).reshape(2, 3))
    opdiff.json("golden", "add", "My Model.onnx", "--input", "x=x.npy", "--name", "model", *OWN)
    return opdiff.folder / "own"


def edit(path, old, new):
    text = path.read_text()
    assert old in text
    path.write_text(text.replace(old, new, 1))


def test_the_catalogue_verifies_and_regen_leaves_it(opdiff):
    shutil.copytree(CATALOGUE, opdiff.folder / "own")
    report = opdiff.json("golden", "verify")
    assert report["status"] == 0 and report["entries"] > 1000
    assert opdiff.json("golden", "regen", *OWN)["changed"] == []


def test_regen_lists_what_changed_once(opdiff, own):
    edit(own / "cases.txt", "t=2", "t=3")
    report = opdiff.json("golden", "verify", *OWN)
    assert report["status"] == 1 and [each["name"] for each in report["changed"]] == ["line"]
    assert "entry line differs" in opdiff.error("golden", "verify", "-t", "litert", *OWN)
    assert "outputs" in opdiff.json("golden", "regen", *OWN)["changed"][0]["what"]
    written = (own / "digests.txt").stat().st_mtime_ns
    assert opdiff.json("golden", "regen", *OWN)["changed"] == []
    assert (own / "digests.txt").stat().st_mtime_ns == written
    assert opdiff("golden", "verify", *OWN).returncode == 0


def test_a_failed_regen_keeps_the_digests(opdiff, own):
    before = (own / "digests.txt").read_bytes()
    edit(own / "cases.txt", "t=2", "t=two")
    assert "entry line" in opdiff.error("golden", "regen", *OWN)
    assert (own / "digests.txt").read_bytes() == before


@pytest.mark.parametrize(
    ("file", "old", "new", "error"),
    [
        ("digests.txt", "line inputs=", "line inputs=x", "entry line is damaged"),
        ("digests.txt", "\nline ", "\n# line ", "entry line is missing"),
        ("cases.txt", "model: stored", "", "entry model is missing"),
        ("cases.txt", "hidden=3", "hiden=3", "entry line: tfl.lstm has no key"),
        ("cases.txt", "model: ", "line: ", "two entries named line"),
        ("cases.txt", "model: ", "../model: ", "line 3"),
        ("cases.txt", "cases 1", "cases 2", "opdiff-golden-cases 1"),
    ],
)
def test_damage_is_named(opdiff, own, file, old, new, error):
    edit(own / file, old, new)
    assert error in opdiff.error("golden", "verify", *OWN)


def test_a_stored_model_that_is_changed_or_gone_is_named(opdiff, own):
    data = own / "models" / "model" / "test_data_set_0" / "input_0.pb"
    data.write_bytes(data.read_bytes()[:-1] + b"\x41")
    assert opdiff.json("golden", "verify", *OWN)["changed"][0]["name"] == "model"
    shutil.rmtree(own / "models")
    assert "entry model" in opdiff.error("golden", "verify", *OWN)


def test_windows_line_ends_change_nothing(opdiff, own):
    for name in ["cases.txt", "digests.txt"]:
        (own / name).write_text((own / name).read_text(), encoding="utf-8-sig", newline="\r\n")
    assert opdiff("golden", "verify", *OWN).returncode == 0
    assert opdiff.json("golden", "regen", *OWN)["changed"] == []
    opdiff.json("golden", "add", "gru", "t=2", *OWN)
    assert opdiff.json("golden", "verify", *OWN) == {"entries": 3, "changed": [], "status": 0}


def test_a_finding_becomes_an_entry_that_catches_its_fault(opdiff):
    faulty = ["-t", "tflm"]
    finding = opdiff.json("run", "tfl.gru t=3 form=while", *faulty)["findings"][0]
    name = opdiff.json("golden", "add", finding["path"], *OWN)["name"]
    assert opdiff.json("golden", "add", finding["case"], *OWN)["name"] == name
    assert f"{name}: {finding['case']}\n" in (opdiff.folder / "own" / "cases.txt").read_text()
    assert opdiff.json("golden", "verify", *faulty, *OWN)["counts"] == {"mismatch": 1}
    assert opdiff.json("golden", "verify", "-t", "litert", *OWN)["counts"] == {"pass": 1}
    assert "already has the name" in opdiff.error("golden", "add", "rnn", "--name", name, *OWN)


def test_a_correct_backend_passes_every_onnx_entry(opdiff):
    report = opdiff.json("golden", "verify", "-t", opdiff.mutant())
    assert set(report["counts"]) == {"pass", "refused"} and report["counts"]["pass"] > 1000
    # That backend lacks these operators, so another one vouches for their entries.
    lacking = {finding["case"].split()[0] for finding in report["findings"]}
    windows = {"hannwindow", "hammingwindow", "blackmanwindow"}
    assert lacking == windows | {
        "affinegrid",
        "gridsample",
        "roialign",
        "nonmaxsuppression",
        "dft",
        "stft",
    }
    only = [word for name in lacking for word in ("--only", f"onnx-{name}-*")]
    counts = opdiff.json("golden", "verify", "-t", opdiff.onnxruntime, *only)["counts"]
    assert counts == {"pass": 10, "refused": 1}  # it has no GridSample in bfloat16


def test_onnx_s_own_runner_accepts_the_export(opdiff):
    opdiff.json("golden", "export", "-o", "out", "--format", "layout", "--only", "onnx-model-*")
    runner = Runner(onnxruntime.backend, __name__).include("^test_onnx_model_.*_cpu$")
    cases = load_model_tests(str(opdiff.folder / "out"), "onnx")
    for case in cases:
        runner._add_model_test(case, "Golden")
    result = unittest.TestResult()
    unittest.defaultTestLoader.loadTestsFromTestCase(
        runner.test_cases["OnnxBackendGoldenModelTest"]
    ).run(result)
    assert result.wasSuccessful(), result.failures + result.errors
    assert result.testsRun - len(result.skipped) == len(cases) == 4


def test_npy_and_raw_files_agree(opdiff, own):
    opdiff.json("golden", "export", "-o", "out", "--format", "npy,raw", *OWN)
    out = opdiff.folder / "out"
    output = json.loads((out / "raw/model/case.json").read_bytes())["calls"][0]["outputs"][0]
    raw = np.fromfile(out / "raw/model" / output["file"], output["type"]).reshape(output["shape"])
    assert (
        raw.tolist()
        == np.load(out / "npy/model/call0_expected0.npy").tolist()
        == [[0, 3], [1, 4], [2, 5]]
    )


CHECK_EVERY_CASE = r"""
#include <stdio.h>
#include <string.h>
#include "out/opdiff_golden.h"
static float spoiled[1 << 20];
int main(void) {
  int i, caught = 0;
  for (i = 0; i < OPDIFF_CASE_COUNT; ++i) {
    const opdiff_tensor* y = opdiff_output(opdiff_cases[i], opdiff_cases[i]->calls - 1, 0);
    if (opdiff_first_wrong(y, y->data) != -1) return puts(opdiff_cases[i]->name), 1;
    memset(spoiled, 0x5a, y->bytes);
    caught += y->count == 0 || opdiff_first_wrong(y, spoiled) >= 0;
  }
  printf("%d %d", OPDIFF_CASE_COUNT, caught);
  return 0;
}
"""
# LiteRT runs the models of a header that was built as a library, and the header judges it.
JUDGE_LITERT = """
import ctypes, numpy as np
from ai_edge_litert.interpreter import Interpreter
header = ctypes.CDLL("./header.so")
for name in ["model", "input"]:
    getattr(header, name).restype = ctypes.POINTER(ctypes.c_char)
it = Interpreter(model_content=header.model()[: header.model_bytes()])
it.allocate_tensors()
for call in range(3):
    x = np.frombuffer(header.input(call)[: 12 * 32], np.int8).reshape(1, 12, 32)
    it.set_tensor(it.get_input_details()[0]["index"], x)
    it.invoke()
    print(header.first_wrong(call, it.get_tensor(it.get_output_details()[0]["index"]).tobytes()))
"""
ACCESSORS = """
#include "out/opdiff_golden.h"
#define CASE (&opdiff_case_my_lstm)
const void* model(void) { return CASE->model; }
int model_bytes(void) { return CASE->model_bytes; }
const void* input(int call) { return opdiff_input(CASE, call, 0)->data; }
int first_wrong(int call, const void* y) {
  return opdiff_first_wrong(opdiff_output(CASE, call, 0), y);
}
"""


def compile_c(opdiff, source, *options):
    (opdiff.folder / "main.c").write_text(source)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run(["gcc", *strict, "main.c", *options], cwd=opdiff.folder, check=True)


def test_the_header_stands_alone_and_tells_right_from_wrong(opdiff):
    report = opdiff.json("golden", "export", "-o", "out", "--format", "c", "--only", "*-0[0-2]?")
    compile_c(opdiff, CHECK_EVERY_CASE, "-o", "check")
    cases, caught = subprocess.check_output(opdiff.folder / "check").split()
    assert int(cases) == int(caught) == report["written"]["out/opdiff_golden.h"] > 200


@pytest.mark.parametrize(("profile", "right"), [("xnnpack", True), ("tflm", False), (None, True)])
def test_the_header_judges_a_real_runtime(opdiff, profile, right):
    line = "tfl.lstm t=12 input=32 hidden=40 type=int8 calls=3"
    opdiff.json("golden", "add", line, "--name", "my-lstm", *OWN)
    held_to = ["--profile", profile] if profile else []
    opdiff.json("golden", "export", "-o", "out", "--format", "c", *held_to, *OWN)
    compile_c(opdiff, ACCESSORS, "-shared", "-fPIC", "-o", "header.so")
    python = opdiff.json("targets", "install", "litert")["python"]
    wrong = subprocess.check_output([python, "-c", JUDGE_LITERT], cwd=opdiff.folder).split()
    assert (wrong == [b"-1"] * 3) == right
