"""Faults in operators outside the core, planted by editing the model in front of ONNX Runtime."""

import sys
import textwrap

import pytest

BACKEND = """
import onnxruntime
from onnxruntime.backend.backend_rep import OnnxRuntimeBackendRep
from onnx import helper

def take(node, name):
    found = [attribute for attribute in node.attribute if attribute.name == name]
    for attribute in found:
        node.attribute.remove(attribute)
    return helper.get_attribute_value(found[0]) if found else None

def prepare(model):
    graph = model.graph
    for output in graph.output:
        output.type.tensor_type.ClearField("shape")
    node = graph.node[-1]
{fault}
    return OnnxRuntimeBackendRep(onnxruntime.InferenceSession(model.SerializeToString()))
"""

THROUGH_FLOAT16 = """
graph.node.insert(0, helper.make_node("Cast", ["X"], ["half"], to=10))
graph.node.append(helper.make_node("Cast", ["result"], ["rounded"], to=10))
graph.node.append(helper.make_node("Cast", ["rounded"], ["Y"], to=1))
graph.node.insert(1, helper.make_node("Cast", ["half"], ["operand"], to=1))
graph.node[2].input[0], graph.node[2].output[0] = "operand", "result"
"""

SWAPPED_PADS = """
if pads := take(node, "pads"):
    half = len(pads) // 2
    node.attribute.append(helper.make_attribute("pads", pads[half:] + pads[:half]))
"""


@pytest.mark.parametrize(
    ("op", "fault", "cause", "most_keys"),
    [
        ("erf", THROUGH_FLOAT16, "computes in float16 precision", 1),
        ("erf", "node.op_type = 'Identity'", "Erf is skipped", 1),
        ("maxpool", "take(node, 'ceil_mode')", "ceil_mode is ignored", 5),
        ("maxpool", SWAPPED_PADS, "the pads at the beginning and the end are swapped", 3),
        ("Conv", SWAPPED_PADS, "the pads at the beginning and the end are swapped", 3),
        ("averagepool", "take(node, 'count_include_pad')", "count_include_pad is ignored", 4),
        ("layernormalization", "take(node, 'epsilon')", "epsilon is ignored", 2),
        ("Pad", "take(node, 'mode')", "mode is ignored", 3),
    ],
    ids=[
        "erf_in_float16",
        "erf_skipped",
        "ceil_mode_ignored",
        "pads_swapped",
        "conv_pads_swapped",
        "padding_not_counted",
        "epsilon_ignored",
        "pad_mode_ignored",
    ],
)
def test_the_fault_is_shrunk_and_named(opdiff, op, fault, cause, most_keys):
    source = BACKEND.format(fault=textwrap.indent(fault, "    "))
    (opdiff.folder / "edited.py").write_text(source)
    target = f"onnx-backend:module=edited,python={sys.executable}"
    run = opdiff.json("test", "-t", target, "--op", op, "--type", "float32", "--cases", 80)
    (finding,) = [finding for finding in run["findings"] if cause in finding["cause"]]
    keys = dict(word.split("=") for word in finding["case"].split()[1:] if "seed=" not in word)
    assert len(keys) <= most_keys
    assert all(int(length) <= 3 for length in keys["shape"].split(",") if length)


INTEGERS_AS_FLOATS = """
graph.node.insert(0, helper.make_node("Cast", ["X"], ["real"], to=1))
graph.node.insert(1, helper.make_node("Cast", ["real"], ["whole"], to=7))
for later in graph.node[2:]:
    later.input[:] = ["whole" if name == "X" else name for name in later.input]
"""


@pytest.mark.parametrize(
    ("op", "kind", "fault", "cause"),
    [
        ("transpose", "int64", INTEGERS_AS_FLOATS, "integers pass through float32"),
        ("LessOrEqual", "float32", "node.op_type = 'Less'", "is computed as Less"),
        ("ArgMax", "float32", "take(node, 'select_last_index')", "select_last_index is ignored"),
        ("Softmax", "float32", "model.opset_import[0].version = 12", "as before opset 13"),
    ],
    ids=["integers_as_floats", "strict_comparison", "first_of_ties", "old_softmax"],
)
def test_a_fault_of_a_single_operator_is_named(opdiff, op, kind, fault, cause):
    source = BACKEND.format(fault=textwrap.indent(fault, "    "))
    (opdiff.folder / "edited.py").write_text(source)
    target = f"onnx-backend:module=edited,python={sys.executable}"
    run = opdiff.json("test", "-t", target, "--op", op, "--type", kind, "--cases", 60)
    assert [finding for finding in run["findings"] if cause in finding["cause"]]
