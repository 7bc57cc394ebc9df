"""Holds the operators' definitions to onnx.defs, and our TFLite tables to LiteRT's wheel."""

import json
import subprocess
from pathlib import Path

import onnx
import pytest

# Where a definition differs from onnx.defs on purpose.
KNOWN_DIFFERENCES = {
    # The first schemas give Clip no defaults, and Selu shorter ones, which the reference follows.
    *(f"Clip.{limit} defaults to None in opset 1" for limit in ["min", "max"]),
    "Selu.alpha defaults to 1.673200011253357 in opset 1",
    "Selu.gamma defaults to 1.0506999492645264 in opset 1",
    # The first schemas misspell a default, and leave one out.
    "GRU.direction defaults to foward in opset 1",
    "Split.axis defaults to None in opset 1",
    # The reference takes Gemm without C, and Resize without roi or scales, in older opsets too.
    *(f"Gemm has other inputs in opset {opset}" for opset in [1, 6, 7, 9]),
    "Resize has other inputs in opset 11",
    # Resize had the inputs of Upsample. Split could take its lengths as floats in a second input.
    "Resize has other inputs in opset 10",
    "Split has other inputs in opset 1",
    # Indices came with opset 8, before which the reference refuses that output.
    "MaxPool has 1 outputs",
    # Opset 14 dropped two outputs, which the reference then refuses.
    "BatchNormalization has 3 outputs",
    # Opset 20 renamed the modes.
    "GridSample.mode defaults to bilinear in opset 16",
    # The default axis changed in opset 13, so the definitions leave it to the node.
    *(
        f"{op}.axis defaults to {axis} in opset {opset}"
        for op in ["Softmax", "LogSoftmax", "Hardmax"]
        for opset, axis in [(1, 1), (11, 1), (13, -1)]
    ),
    # The first Scan took the lengths of its sequences before its other inputs.
    "Scan has other inputs in opset 8",
    # Only the first Tile has a third input, which the definition has as optional in all opsets.
    *(f"Tile has other inputs in opset {opset}" for opset in [1, 6, 13]),
}
EARLIER_FIRST_OPSETS = {"ThresholdedRelu": 1}  # it was experimental before opset 10
DEFAULTS_IN_PROSE = {"ConstantOfShape.value"}

# Runs in LiteRT's environment, and describes the schema that its wheel was generated from.
DESCRIBE_LITERT = """
import inspect, json, re, sys
import flatbuffers
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.interpreter import Interpreter

def enum(name):
    return {k: v for k, v in vars(getattr(schema, name)).items() if not k.startswith("_")}

def fields(table):
    found = {}
    for name, adder in vars(schema).items():
        if name.startswith(table + "Add"):
            slot = re.search(r"Prepend(\\w+)Slot\\((\\d+), .*, (\\S+)\\)", inspect.getsource(adder))
            found[slot[2]] = [name[len(table) + 3 :], slot[1], float(slot[3])]
    return found

def resolves(code, version):
    model, op = schema.ModelT(), schema.OperatorCodeT()
    op.builtinCode, op.deprecatedBuiltinCode, op.version = code, min(code, 127), version
    graph = schema.SubGraphT()
    graph.tensors, graph.operators, graph.inputs, graph.outputs = [], [], [], []
    model.version, model.operatorCodes, model.subgraphs = 3, [op], [graph]
    model.buffers = [schema.BufferT()]
    builder = flatbuffers.Builder()
    builder.Finish(model.Pack(builder), b"TFL3")
    try:
        Interpreter(model_content=bytes(builder.Output()))
    except ValueError as error:
        assert "Didn't find op" in str(error), error
        return False
    return True

enums = ["BuiltinOperator", "TensorType", "ActivationFunctionType", "LSTMKernelType"]
enums += ["MirrorPadMode"]
print(json.dumps({
    **{name: enum(name) for name in enums},
    "tables": {tag: [name, fields(name)] for name, tag in enum("BuiltinOptions").items()},
    "versions": {c: [v for v in range(1, 20) if resolves(int(c), v)] for c in sys.argv[1:]},
}))
"""
WIRE_TYPES = {
    "byte": {"Int8", "Bool"},
    "int": {"Int32"},
    "subgraph": {"Int32"},
    "float": {"Float32"},
    "ints": {"UOffsetTRelative"},
    "text": {"UOffsetTRelative"},
}
ENUMS = {
    "fused_activation_function": "ActivationFunctionType",
    "kernel_type": "LSTMKernelType",
    "mode": "MirrorPadMode",
}
# The tables whose names do not follow from their operators'.
TABLES = {
    "DEPTHWISE_CONV_2D": "DepthwiseConv2D",
    **dict.fromkeys(["AVERAGE_POOL_2D", "MAX_POOL_2D", "L2_POOL_2D"], "Pool2D"),
    "L2_NORMALIZATION": "L2Norm",
    **dict.fromkeys(["MEAN", "SUM"], "Reducer"),
    **{f"REDUCE_{kind}": "Reducer" for kind in ["MAX", "MIN", "PROD", "ANY", "ALL"]},
}


@pytest.fixture
def ours(opdiff):
    return json.loads(subprocess.check_output(Path(opdiff.program).with_name("dump_definitions")))


def plain(name):
    return name.replace("_", "").lower()


def differences_from_onnx(name, op, opset):
    schema = onnx.defs.get_schema(name, opset)
    rules = {k: r for k, r in op["attributes"].items() if r["since"] <= opset <= r["until"]}
    theirs = {k: a for k, a in schema.attributes.items() if k != "consumed_inputs"}
    yield from (f"{name}.{key}" for key in rules.keys() ^ theirs.keys())
    for key in rules.keys() & theirs.keys():
        rule, attribute = rules[key], theirs[key]
        if rule["is_list"] != attribute.type.name.endswith("S"):
            yield f"{name}.{key} is a list or not"
        default = None
        if attribute.default_value.type and not rule["is_list"]:
            default = onnx.helper.get_attribute_value(attribute.default_value)
            default = default.decode() if isinstance(default, bytes) else default
        if rule["default"] != default and f"{name}.{key}" not in DEFAULTS_IN_PROSE:
            yield f"{name}.{key} defaults to {default} in opset {schema.since_version}"
    if op["outputs"] != schema.max_output:
        yield f"{name} has {schema.max_output} outputs"
    arities = [rule["arity"] for rule in op["inputs"] if rule["since"] <= opset]
    if arities != [formal.option.name for formal in schema.inputs]:
        yield f"{name} has other inputs in opset {schema.since_version}"


def test_the_definitions_agree_with_onnx_in_every_opset(ours):
    newest = min(ours["newest_opset"], onnx.defs.onnx_opset_version())
    first_opsets = {}
    for schema in onnx.defs.get_all_schemas_with_history():
        if not schema.domain:
            first = first_opsets.get(schema.name, newest)
            first_opsets[schema.name] = min(first, schema.since_version)
    differences = set()
    for name, op in ours["operators"].items():
        if name.startswith("tfl."):
            continue
        assert op["since"] == (first_opsets | EARLIER_FIRST_OPSETS)[name], name
        for opset in range(max(op["since"], first_opsets[name]), newest + 1):
            differences.update(differences_from_onnx(name, op, opset))
    assert differences == KNOWN_DIFFERENCES


def test_the_tflite_definitions_agree_with_our_option_tables(ours):
    tables = {f"tfl.{builtin['name']}": builtin["fields"] for builtin in ours["builtins"]}
    for name, op in ours["operators"].items():
        if not name.startswith("tfl."):
            continue
        fields = {field["name"]: field for field in tables[name]}
        # The reader adds these two from the operator's lists of tensors.
        for key in op["attributes"].keys() - {"intermediates", "scratch"}:
            rule, field = op["attributes"][key], fields[key]
            assert rule["is_list"] == (field["kind"] == "ints"), (name, key)
            assert rule["choices"] == field["words"][: len(rule["choices"])], (name, key)
            default = field["words"][field["default"]] if field["words"] else field["default"]
            assert rule["default"] in (None, default), (name, key)


def test_the_tflite_tables_agree_with_the_schema_and_kernels_of_litert(opdiff, ours):
    python = opdiff.json("targets", "install", "litert")["python"]
    with_versions = [str(code) for code, op in enumerate(ours["builtins"]) if op["versions"]]
    litert = json.loads(subprocess.check_output([python, "-c", DESCRIBE_LITERT, *with_versions]))

    assert ours["types"] == {name: litert["TensorType"][name.upper()] for name in ours["types"]}
    assert len(with_versions) > 100
    for code, op in enumerate(ours["builtins"]):
        name = op["name"]
        assert litert["BuiltinOperator"][name] == code
        without_kernel = set(op["versions"]) - set(litert["versions"].get(str(code), []))
        # Version 5 of an LSTM is the one with int16 data, which only TFLite Micro runs.
        assert without_kernel == ({5} if name.endswith("LSTM") else set()), name
        if not op["tag"]:
            continue
        table, fields = litert["tables"][str(op["tag"])]
        assert plain(table) == plain(TABLES.get(name, name)) + "options"
        for field in op["fields"]:
            their_name, wire_type, default = fields[str(field["id"])]
            suffix = "subgraphindex" if field["kind"] == "subgraph" else ""
            expected = plain(field["name"]).removesuffix("branch") + suffix
            assert (plain(their_name), default) == (expected, field["default"]), name
            assert wire_type in WIRE_TYPES[field["kind"]], (name, their_name)
            if field["words"]:
                numbered = {word: k for k, word in enumerate(field["words"])}
                assert numbered == litert[ENUMS[field["name"]]]
