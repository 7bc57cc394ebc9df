"""`fix` inside a TFLite WHILE, on a real fault of an earlier LiteRT."""

import subprocess

import pytest

TARGET = "litert@2.0.3"
# Makes the model's one graph the body of a loop that adds up its output three times.
WRAP_IN_WHILE = """
import sys, flatbuffers, numpy as np
from ai_edge_litert import schema_py_generated as schema
model = schema.ModelT.InitFromPackedBuf(open(sys.argv[1], "rb").read(), 0)
Op, Type = schema.BuiltinOperator, schema.TensorType
def tensor(graph, shape, type=Type.FLOAT32):
    graph.tensors.append(new := schema.TensorT())
    new.name, new.shape, new.type = f"v{len(graph.tensors)}", list(shape), type
    return len(graph.tensors) - 1
def number(graph, value):
    place = tensor(graph, [], Type.INT32)
    graph.tensors[place].buffer = len(model.buffers)
    model.buffers.append(buffer := schema.BufferT())
    buffer.data = np.frombuffer(np.int32(value).tobytes(), "u1")
    return place
def add(graph, builtin, inputs, outputs):
    graph.operators.append(node := schema.OperatorT())
    node.opcodeIndex, node.inputs, node.outputs = len(model.operatorCodes), inputs, outputs
    model.operatorCodes.append(code := schema.OperatorCodeT())
    code.builtinCode = code.deprecatedBuiltinCode = builtin
    return node
(body,), main, condition = model.subgraphs, schema.SubGraphT(), schema.SubGraphT()
(x,), (y,) = body.inputs, body.outputs
def state(graph):
    shapes = [body.tensors[each].shape for each in (x, y)]
    return [tensor(graph, [], Type.INT32), *(tensor(graph, shape) for shape in shapes)]
(count, _, total), (next_count, _, next_total) = state(body), state(body)
add(body, Op.ADD, [count, number(body, 1)], [next_count])
add(body, Op.ADD, [total, y], [next_total])
body.inputs, body.outputs = [count, x, total], [next_count, x, next_total]
for graph in (main, condition):
    graph.tensors, graph.operators = [], []
    graph.inputs = state(graph)
condition.outputs = [tensor(condition, [], Type.BOOL)]
add(condition, Op.LESS, [0, number(condition, 3)], condition.outputs)
main.inputs, results = main.inputs[1:], state(main)
main.outputs = results[2:]
loop = add(main, Op.WHILE, [number(main, 0), *main.inputs], results)
loop.builtinOptionsType = schema.BuiltinOptions.WhileOptions
loop.builtinOptions = schema.WhileOptionsT()
loop.builtinOptions.condSubgraphIndex, loop.builtinOptions.bodySubgraphIndex = 1, 2
model.subgraphs, model.signatureDefs = [main, condition, body], None
builder = flatbuffers.Builder()
builder.Finish(model.Pack(builder), b"TFL3")
open("model.tflite", "wb").write(builder.Output())
"""
ERRORS_OF_XNNPACK = """
import numpy as np
from ai_edge_litert.interpreter import Interpreter, OpResolverType
def run(file, kernels):
    model = Interpreter(file, experimental_op_resolver_type=OpResolverType[kernels])
    model.allocate_tensors()
    for port in model.get_input_details():
        values = np.random.default_rng(0).uniform(-1, 1, port["shape"])
        model.set_tensor(port["index"], values.astype("f"))
    model.invoke()
    return model.get_tensor(model.get_output_details()[0]["index"])
right = run("model.tflite", "BUILTIN_REF")
print(*(abs(run(file, "AUTO") - right).max() for file in ("model.tflite", "fixed.tflite")))
"""


@pytest.mark.long
def test_a_convolution_in_a_while_body(opdiff, failing_inputs):
    python = opdiff.json("targets", "install", TARGET)["python"]

    def run(*script):
        return subprocess.check_output([python, "-c", *script], cwd=opdiff.folder, text=True)

    run(WRAP_IN_WHILE, failing_inputs / "backends/conv_same_large_stride/model.tflite")
    done = opdiff.json("fix", "model.tflite", "-t", TARGET, "-o", "fixed.tflite")
    ((title,),) = (step["nodes"] for step in done["fixed"])
    assert done["status"] == 0 and "> body >" in title
    before, after = map(float, run(ERRORS_OF_XNNPACK).split())
    assert after < 1e-4 and before > 1
