"""The planted faults that were used to develop `check`. They are model-written.

Layers are counted from 1. In ResNet-50 they are its Conv nodes, in the order of the file.
"""

from functools import partial

import numpy as np
from onnx import NodeProto, TensorProto

from .catalogue import Catalogue, Faulty
from .graph import Graph, attribute, ones_except, set_attributes

FAULTS = Catalogue()

# The shapes and checksums of single layers' weights.
RESNET_LAYER_39 = (256, 256, 3, 3), 0x30ECF829
RESNET_LAYER_40 = (1024, 256, 1, 1), 0x3E03D390
MINILM_EXPANSION_4 = (384, 1536), 0xF37459C7
MINILM_CONTRACTION_5 = (1536, 384), 0x80CC2008
MINILM_QUANTIZED_CONTRACTION_5 = (1536, 384), 0x6889E4C1


def replace_erf_by_tanh(graph: Graph, erf: NodeProto) -> None:
    """The approximation in GELU's tanh form."""
    x = erf.input[0]
    slope = graph.add("Add", graph.add("Mul", graph.add("Mul", x, x), 0.100911), 1.128379)
    erf.op_type, erf.input[0] = "Tanh", graph.add("Mul", x, slope)


@FAULTS.add("resnet50")
def layer_40_has_float16_weights(graph: Graph) -> Faulty:
    for conv in graph.find("Conv", *RESNET_LAYER_40):
        graph.change_input(conv, 1, graph.through_float16)
        yield conv


@FAULTS.add("resnet50")
def layer_39_loses_a_tap_at_the_border(graph: Graph) -> Faulty:
    """The last column of the output lacks one of its 2,304 terms."""
    start, last, end = (np.array([index], np.int64) for index in (0, -1, 2**31))
    for conv in graph.find("Conv", *RESNET_LAYER_39):
        weights = graph.add("Mul", conv.input[1], ones_except((256, 3, 3), (-1, 1, 0)))
        attributes = {each.name: attribute(conv, each.name) for each in conv.attribute}
        wrong = graph.add("Conv", conv.input[0], weights, *conv.input[2:], **attributes)
        border = graph.add("Slice", wrong, last, end, last)

        def with_border(right: str, border: str = border) -> str:
            inside = graph.add("Slice", right, start, last, last)
            return graph.add("Concat", inside, border, axis=3)

        graph.change_output(conv, with_border)
        yield conv


@FAULTS.add("resnet50")
def widest_strided_conv_uses_tf32(graph: Graph) -> Faulty:
    for conv in graph.find("Conv", (512, 512, 3, 3)):
        if attribute(conv, "strides") == [2, 2]:
            graph.change_input(conv, 0, graph.through_tf32)
            graph.change_input(conv, 1, graph.through_tf32)
            yield conv


@FAULTS.add("resnet50")
def global_average_is_scaled_by_1_0001(graph: Graph) -> Faulty:
    for pool in graph.find("GlobalAveragePool"):
        graph.change_output(pool, graph.times(1.0001))
        yield pool


@FAULTS.add("torch_unet")
def conv_pads_with_the_edge(graph: Graph) -> Faulty:
    for conv in graph.find("Conv", (32, 96, 3, 3)):
        top, left, bottom, right = attribute(conv, "pads", [0] * 4)
        pads = np.array([0, 0, top, left, 0, 0, bottom, right], np.int64)
        conv.input[0] = graph.add("Pad", conv.input[0], pads, mode="edge")
        set_attributes(conv, pads=[0] * 4)
        yield conv


@FAULTS.add("version-RFB-320")
def conv_limits_dilation_to_4(graph: Graph) -> Faulty:
    for conv in graph.find("Conv"):
        if attribute(conv, "dilations") == [5, 5] and attribute(conv, "pads") == [5] * 4:
            set_attributes(conv, dilations=[4, 4], pads=[4] * 4)
            yield conv


@FAULTS.add("whisper_encoder")
def strided_conv_1d_pads_only_the_start(graph: Graph) -> Faulty:
    for conv in graph.find("Conv"):
        if attribute(conv, "strides") == [2]:
            set_attributes(conv, pads=[sum(attribute(conv, "pads", [])), 0])
            yield conv


@FAULTS.add("piper")
def conv_transpose_has_float16_weights(graph: Graph) -> Faulty:
    for conv in graph.find("ConvTranspose", (128, 64, 16)):
        graph.change_input(conv, 1, graph.through_float16)
        yield conv


@FAULTS.add("torch_crnn")
def tall_max_pool_loses_its_last_row(graph: Graph) -> Faulty:
    for pool in graph.find("MaxPool"):
        if attribute(pool, "kernel_shape") == [4, 1]:
            set_attributes(pool, kernel_shape=[3, 1])
            yield pool


@FAULTS.add("torch_transformer")
def layer_norm_has_epsilon_1e_4(graph: Graph) -> Faulty:
    for norm in graph.find("LayerNormalization"):
        set_attributes(norm, epsilon=1e-4)
        yield norm


@FAULTS.add("version-RFB-320")
def batch_norm_doubles_epsilon(graph: Graph) -> Faulty:
    for norm in graph.find("BatchNormalization", (256,)):
        set_attributes(norm, epsilon=2 * attribute(norm, "epsilon", 1e-5))
        yield norm


@FAULTS.add("torch_unet")
def softmax_returns_float16(graph: Graph) -> Faulty:
    for softmax in graph.find("Softmax"):
        graph.change_output(softmax, graph.through_float16)
        yield softmax


@FAULTS.add("minilm")
def deep_matmul_loses_its_last_term(graph: Graph) -> Faulty:
    for matmul in graph.find("MatMul", *MINILM_CONTRACTION_5):
        graph.change_input(matmul, 1, graph.times(ones_except((1536, 1), -1)))
        yield matmul


@FAULTS.add("minilm")
def deep_matmul_uses_tf32(graph: Graph) -> Faulty:
    for matmul in graph.find("MatMul", *MINILM_EXPANSION_4):
        graph.change_input(matmul, 0, graph.through_tf32)
        graph.change_input(matmul, 1, graph.through_tf32)
        yield matmul


@FAULTS.add("torch_transformer")
def erf_is_a_tanh(graph: Graph) -> Faulty:
    for erf in graph.find("Erf"):
        replace_erf_by_tanh(graph, erf)
        yield erf


@FAULTS.add("minilm")
def gather_keeps_indices_in_float16(graph: Graph) -> Faulty:
    """Only a table of over 2,048 rows has indices that float16 cannot hold."""
    for gather in graph.find("Gather"):
        shape = graph.shape(gather.input[0])
        if shape and shape[attribute(gather, "axis", 0)] > 2048:
            graph.change_input(gather, 1, partial(graph.through_float16, back_to=TensorProto.INT64))
            yield gather


@FAULTS.add("minilm_quantized")
def deep_integer_matmul_loses_its_last_term(graph: Graph) -> Faulty:
    for matmul in graph.find("MatMulInteger", *MINILM_QUANTIZED_CONTRACTION_5):
        weights = graph.add("Cast", matmul.input[1], to=TensorProto.FLOAT)
        shortened = graph.add("Mul", weights, ones_except((1536, 1), -1))
        matmul.input[1] = graph.add("Cast", shortened, to=TensorProto.INT8)
        yield matmul


@FAULTS.add("torch_unet_qdq")
def dequantize_uses_the_first_channels_scale(graph: Graph) -> Faulty:
    for node in graph.find("DequantizeLinear", (64,)):
        if graph.shape(node.input[0]) == (64, 64, 3, 3):
            node.input[1] = graph.add("Gather", node.input[1], np.zeros(64, np.int64))
            yield node


@FAULTS.add("resnet50", is_fusion=True)
def fused_layer_40_reads_its_residual_in_float16(graph: Graph) -> Faulty:
    for conv, add, relu in graph.fusions("Conv", "Add", "Relu"):
        if graph.has_weights(conv, *RESNET_LAYER_40):
            graph.change_input(add, graph.other_input(add, conv), graph.through_float16)
            yield from (conv, add, relu)


@FAULTS.add("torch_unet", is_fusion=True)
def fused_relu_comes_before_the_bias(graph: Graph) -> Faulty:
    for conv, relu in graph.fusions("Conv", "Relu"):
        if graph.has_weights(conv, (64, 64, 3, 3)) and len(conv.input) == 3:
            bias = graph.add("Reshape", conv.input.pop(), np.array([-1, 1, 1], np.int64))
            graph.change_output(relu, partial(graph.add, "Add", bias))
            yield from (conv, relu)


@FAULTS.add("version-RFB-320", is_fusion=True)
def folded_batch_norm_loses_its_mean(graph: Graph) -> Faulty:
    for conv, norm in graph.fusions("Conv", "BatchNormalization"):
        if attribute(conv, "group") == 128:
            graph.change_input(norm, 3, graph.times(0.0))
            yield from (conv, norm)


@FAULTS.add("minilm", is_fusion=True)
def fused_gelu_uses_tanh(graph: Graph) -> Faulty:
    for chain in graph.fusions("Div", "Erf", "Add", "Mul", "Mul"):
        replace_erf_by_tanh(graph, chain[1])
        yield from chain


@FAULTS.add("minilm", is_fusion=True)
def fused_layer_norm_has_the_default_epsilon(graph: Graph) -> Faulty:
    for chain in graph.fusions("ReduceMean", "Sub", "Pow", "ReduceMean", "Add", "Sqrt", "Div"):
        variance, add = chain[3:5]
        add.input[graph.other_input(add, variance)] = graph.constant(1e-5)
        yield from chain


@FAULTS.add("minilm", is_fusion=True)
def fused_attention_ignores_the_mask(graph: Graph) -> Faulty:
    for chain in graph.fusions("MatMul", "Div", "Add", "Softmax", "MatMul"):
        scores, add = chain[1:3]
        graph.change_input(add, graph.other_input(add, scores), graph.times(0.0))
        yield from chain


@FAULTS.add("yolo_neck", is_fusion=True)
def fused_swish_is_hard_swish(graph: Graph) -> Faulty:
    for sigmoid, product in graph.fusions("Sigmoid", "Mul"):
        if sigmoid.input[0] in product.input:
            sigmoid.op_type = "HardSigmoid"
            set_attributes(sigmoid, alpha=1 / 6)
            yield from (sigmoid, product)


@FAULTS.add("torch_unet_qdq", is_fusion=True)
def fused_integer_conv_loses_its_bias(graph: Graph) -> Faulty:
    for conv, quantize in graph.fusions("Conv", "QuantizeLinear"):
        if graph.has_weights(conv, (32, 32, 3, 3)):
            del conv.input[2:]
            yield from (conv, quantize)
