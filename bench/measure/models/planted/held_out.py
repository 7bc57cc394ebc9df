"""The planted faults that were kept unseen until their first score. They are model-written."""

from .catalogue import Catalogue, Faulty
from .graph import Graph, attribute, ones_except, set_attributes

FAULTS = Catalogue()

# The shapes and checksums of single layers' weights.
RESNET_LAYER_41 = (256, 1024, 1, 1), 0x1330B573
VIT_NORM_20 = (768,), 0x920212A1
MINILM_CONTRACTION_4 = (1536, 384), 0x661DB589


@FAULTS.add("resnet50")
def layer_41_loses_its_last_channel(graph: Graph) -> Faulty:
    for conv in graph.find("Conv", *RESNET_LAYER_41):
        graph.change_input(conv, 1, graph.times(ones_except((1024, 1, 1), -1)))
        yield conv


@FAULTS.add("torch_crnn")
def wide_conv_reads_float16(graph: Graph) -> Faulty:
    for conv in graph.find("Conv", (128, 128, 3, 3)):
        graph.change_input(conv, 0, graph.through_float16)
        yield conv


@FAULTS.add("resnet50")
def padded_max_pool_pads_only_the_end(graph: Graph) -> Faulty:
    for pool in graph.find("MaxPool"):
        if attribute(pool, "pads") == [1] * 4 and attribute(pool, "kernel_shape") == [3, 3]:
            set_attributes(pool, pads=[0, 0, 2, 2])
            yield pool


@FAULTS.add("vit")
def deep_layer_norm_divides_by_n_minus_1(graph: Graph) -> Faulty:
    for norm in graph.find("LayerNormalization", *VIT_NORM_20):
        graph.change_input(norm, 1, graph.times((767 / 768) ** 0.5))
        yield norm


@FAULTS.add("torch_transformer")
def softmax_has_a_short_log2_e(graph: Graph) -> Faulty:
    """It computes 2 to the power of 1.443 x."""
    for softmax in graph.find("Softmax"):
        graph.change_input(softmax, 0, graph.times(1.443 / 1.442695))
        yield softmax


@FAULTS.add("yolo_neck")
def sigmoid_is_scaled_by_1_0001(graph: Graph) -> Faulty:
    for sigmoid in graph.find("Sigmoid"):
        graph.change_output(sigmoid, graph.times(1.0001))
        yield sigmoid


@FAULTS.add("minilm_quantized")
def dynamic_scale_counts_256_steps(graph: Graph) -> Faulty:
    for quantize in graph.find("DynamicQuantizeLinear"):
        graph.change_output(quantize, graph.times(255 / 256), index=1)
        yield quantize


@FAULTS.add("torch_transformer")
def square_gemm_ignores_trans_b(graph: Graph) -> Faulty:
    for gemm in graph.find("Gemm", (64, 64)):
        if attribute(gemm, "transB"):
            set_attributes(gemm, transB=0)
            yield gemm


@FAULTS.add("torch_transformer", is_fusion=True)
def fused_attention_keeps_float16_probabilities(graph: Graph) -> Faulty:
    for chain in graph.fusions("MatMul", "Softmax", "MatMul"):
        graph.change_output(chain[1], graph.through_float16)
        yield from chain


@FAULTS.add("minilm", is_fusion=True)
def deep_fused_residual_adds_the_bias_twice(graph: Graph) -> Faulty:
    for matmul, bias, residual in graph.fusions("MatMul", "Add", "Add"):
        if graph.has_weights(matmul, *MINILM_CONTRACTION_4):
            graph.change_input(bias, graph.other_input(bias, matmul), graph.times(2.0))
            yield from (matmul, bias, residual)


@FAULTS.add("resnet18_qdq", is_fusion=True)
def fused_integer_add_has_one_scale(graph: Graph) -> Faulty:
    """The first operand is read with the scale of the second."""
    for first, add, quantize in graph.fusions("DequantizeLinear", "Add", "QuantizeLinear"):
        second = graph.producers.get(add.input[1])
        if second and second is not first and second.op_type == "DequantizeLinear":
            first.input[1] = second.input[1]
            yield from (first, add, quantize)


@FAULTS.add("torch_crnn", is_fusion=True)
def fused_max_pool_loses_the_relu(graph: Graph) -> Faulty:
    for conv, relu, pool in graph.fusions("Conv", "Relu", "MaxPool"):
        if graph.has_weights(conv, (128, 64, 3, 3)):
            relu.op_type = "Identity"
            yield from (conv, relu, pool)


@FAULTS.add("version-RFB-320", is_fusion=True)
def folded_batch_norm_has_float16_parameters(graph: Graph) -> Faulty:
    for conv, norm in graph.fusions("Conv", "BatchNormalization"):
        if graph.has_weights(conv, (64, 64, 1, 1)):
            for index in range(1, 5):
                graph.change_input(norm, index, graph.through_float16)
            yield from (conv, norm)
