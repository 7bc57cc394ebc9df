"""Golden outputs of whole TFLite models, as firmware uses them."""

import json
import subprocess

import numpy as np
import pytest

OWN = ["--dir", "goldens"]
ACCESSORS = """
#include "out/opdiff_golden.h"
#define CASE opdiff_cases[0]
const void* model(void) { return CASE->model; }
int model_bytes(void) { return (int)CASE->model_bytes; }
int calls(void) { return CASE->calls; }
const void* input(int call) { return opdiff_input(CASE, call, 0)->data; }
int first_wrong(int call, const void* y) {
  return (int)opdiff_first_wrong(opdiff_output(CASE, call, 0), y);
}
static const void* tensor_of(const opdiff_layer* layer, void* tensors) {
  return ((const void**)tensors)[layer->index];
}
int first_wrong_node(int call, void* tensors) {
  const opdiff_layer* layer =
      opdiff_first_wrong_layer(opdiff_layers_of_cases[0], call, tensor_of, tensors);
  return layer ? layer->node : -1;
}
"""
# For each call: the first wrong output element, the first wrong node, and that node once a bit of
# the tensors of nodes 3 and 5 is flipped.
JUDGE_TFLM = """
import ctypes, json, sys, numpy as np
from tflite_micro import runtime
header = ctypes.CDLL("./header.so")
header.model.restype = header.input.restype = ctypes.POINTER(ctypes.c_char)
device = runtime.Interpreter.from_bytes(
    header.model()[: header.model_bytes()], arena_size=2_000_000,
    intrepreter_config=runtime.InterpreterConfig.kPreserveAllTensors)
port, indices, rows = device.get_input_details(0), json.loads(sys.argv[1]), []
for call in range(header.calls()):
    x = np.empty(port["shape"], port["dtype"])
    ctypes.memmove(x.ctypes.data, header.input(call), x.nbytes)
    device.set_input(x, 0)
    device.invoke()
    tensors = {k: np.array(device.GetTensor(k, 0)["tensor_data"]) for k in indices}
    table = (ctypes.c_void_p * (max(indices) + 1))()
    for k, tensor in tensors.items():
        table[k] = tensor.ctypes.data
    rows.append([header.first_wrong(call, device.get_output(0).tobytes())])
    rows[-1].append(header.first_wrong_node(call, table))
    for node in (3, 5):
        tensors[indices[node]].flat[0] ^= 1
    rows[-1].append(header.first_wrong_node(call, table))
print(json.dumps(rows))
"""


@pytest.mark.parametrize(("name", "calls"), [("kws_ref_model", 1), ("keyword_scrambled", 3)])
def test_the_header_passes_tflite_micro_and_names_a_wrong_layer(opdiff, real_models, name, calls):
    opdiff.json("golden", "add", real_models / "public" / f"{name}.tflite", "--name", "kws", *OWN)
    options = ["--format", "c,npy", "--layers", "--profile", "tflm"]
    opdiff.json("golden", "export", "-o", "out", *options, *OWN)
    (opdiff.folder / "main.c").write_text(ACCESSORS)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror", "-shared", "-fPIC"]
    subprocess.run(["gcc", *strict, "main.c", "-o", "header.so"], cwd=opdiff.folder, check=True)
    layers = json.loads((opdiff.folder / "out/npy/kws/case.json").read_text())["calls"][0]["layers"]
    python = opdiff.json("targets", "install", "tflm")["python"]
    command = [python, "-c", JUDGE_TFLM, json.dumps([layer["index"] for layer in layers])]
    assert json.loads(subprocess.check_output(command, cwd=opdiff.folder)) == [[-1, -1, 3]] * calls


def test_an_input_may_be_given_once_for_each_call(opdiff):
    opdiff.json("golden", "add", "tfl.svdf shape=1,4 n=3 memory=2", "--name", "line", *OWN)
    opdiff.json("golden", "export", "-o", "out", "--format", "npy", *OWN)
    model, given = "out/npy/line/model.tflite", []
    for k in range(2):
        np.save(opdiff.folder / f"x{k}.npy", np.full((1, 4), k + 1, "f"))
        given += ["--input", f"X=x{k}.npy"]
    opdiff.json("golden", "add", model, *given, "--name", "file", *OWN)
    opdiff.json("golden", "export", "-o", "out", "--format", "npy", *OWN)
    stored = [np.load(opdiff.folder / f"out/npy/file/call{k}_input0.npy") for k in range(2)]
    assert [x[0, 0] for x in stored] == [1, 2]
    assert "is given 2 times" in opdiff.error("golden", "add", model, *given, "--calls", 3, *OWN)
