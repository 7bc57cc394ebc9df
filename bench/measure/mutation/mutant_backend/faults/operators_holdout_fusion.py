"""Held-out rewrites that forget one check."""

import numpy as np

from ..dtypes import Array
from ..rewrites import chains, formulas, layers
from ..rewrites.rewrite import Step
from .registry import fault, rewriting
from .witness import chain, floats, integers, layer_norm, noise, then


@fault(
    "fusion",
    "pad_of_any_mode",
    "a Pad is merged into the pads of a Conv whatever its mode",
    must_name=(r"\bpad\b", r"conv"),
    witness=lambda: chain(
        noise(1, 1, 4),
        then("Pad", integers([0, 0, 1, 0, 0, 1]), mode="reflect"),
        then("Conv", noise(1, 1, 3)),
    ),
    batch="operators_holdout",
)
@rewriting
class PadOfAnyMode(layers.PadIntoWindow):
    op_types = ("Conv",)

    def fills(self, pad: Step) -> bool:
        return True


@fault(
    "fusion",
    "mul_misses_bias",
    "a Mul is folded into the weights of a Conv, but not into its bias",
    must_name=(r"conv", r"\bmul|scale"),
    witness=lambda: chain(
        noise(1, 2, 4), then("Conv", noise(3, 2, 2), noise(3)), then("Mul", noise(3, 1))
    ),
    batch="operators_holdout",
)
@rewriting
class MulMissesBias(layers.ConstantIntoConv):
    op_types = ("Mul",)

    def scaled_bias(self, bias: Array, factor: Array) -> Array:
        return bias


@fault(
    "fusion",
    "vector_taken_as_scale",
    "a Mul or Div by a constant is fused into MatMul or Gemm as its first element alone",
    must_name=(r"matmul|gemm", r"\bmul\b|\bdiv|scale"),
    witness=lambda: chain(noise(2, 3), then("MatMul", noise(3, 2)), then("Mul", floats([2, 3]))),
    batch="operators_holdout",
)
@rewriting
class VectorTakenAsScale(layers.ScaleIntoProduct):
    def operand(self, step: Step, slot: int) -> float | None:
        value, y = step.constant(slot), step.inputs[1 - slot]
        if value is None or not value.size or np.broadcast(value, y).shape != y.shape:
            return None
        return float(value.flat[0])


@fault(
    "fusion",
    "layer_norm_either_order",
    "a written-out layer norm is fused even if its Sub takes x from the mean",
    must_name=(r"layer[_ ]?norm|reduce_?mean", r"\bsub|order|swap|revers|\bsign|negat"),
    witness=lambda: layer_norm(centring=["mean", "x"]),
    batch="operators_holdout",
)
@rewriting
class LayerNormEitherOrder(formulas.LayerNormWrittenOut):
    def is_minuend(self, slot: int) -> bool:
        return True


@fault(
    "fusion",
    "relu_dropped_before_quantize",
    "a Relu before a QuantizeLinear is dropped whatever the zero point",
    must_name=(r"relu", r"quanti[sz]|\bqdq\b"),
    witness=lambda: chain(
        floats([-2, 2]), then("Relu"), then("QuantizeLinear", floats(0.5), integers(9, "uint8"))
    ),
    batch="operators_holdout",
)
@rewriting
class ReluDroppedBeforeQuantize(chains.ReluIntoQuantize):
    def saturates_at_zero(self, zero_point: Array) -> bool:
        return True


@fault(
    "fusion",
    "scale_misses_c",
    "a Mul or Div by a scalar is fused into the alpha of a Gemm, but not into its beta",
    must_name=(r"gemm", r"\bmul\b|\bdiv|scale"),
    witness=lambda: chain(noise(2, 3), then("Gemm", noise(3, 2), noise(2)), then("Mul", floats(3))),
    batch="operators_holdout",
)
@rewriting
class ScaleMissesC(layers.ScaleIntoProduct):
    def scaled_slots(self, product: Step) -> list[int]:
        return [1]
