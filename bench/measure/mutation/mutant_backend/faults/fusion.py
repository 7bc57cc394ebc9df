"""Rewrites that forget one check. No kernel is wrong by itself."""

from typing import Any

import numpy as np
from onnx import TensorProto
from onnx.helper import make_node

from ..dtypes import Array, DType
from ..ops.norm import BatchNormalization
from ..rewrites import chains, formulas, layers
from ..rewrites.rewrite import Step
from .registry import fault, rewriting
from .witness import chain, counting, floats, gelu, graph, integers, layer_norm, noise, then

_PADS = integers([0, 0, 1, 0, 0, 1])


@fault(
    "fusion",
    "zero_pad_into_max_pool",
    "a Pad with zeros is merged into the pads of a MaxPool, whose padding never wins",
    must_name=(r"\bpad\b", r"max_?pool"),
    witness=lambda: chain(
        -1 - counting(1, 1, 4), then("Pad", _PADS), then("MaxPool", kernel_shape=[2])
    ),
    batch="operators",
)
@rewriting
class ZeroPadIntoMaxPool(layers.PadIntoWindow):
    op_types = ("MaxPool",)

    def neutral(self, step: Step) -> tuple[float, ...]:
        return 0, *super().neutral(step)


@fault(
    "fusion",
    "pad_into_average_uncounted",
    "a Pad is merged into the pads of an AveragePool without setting count_include_pad",
    must_name=(r"\bpad\b", r"(average|avg)_?pool"),
    witness=lambda: chain(
        noise(1, 1, 4), then("Pad", _PADS), then("AveragePool", kernel_shape=[2])
    ),
    batch="operators",
)
@rewriting
class PadIntoAverageUncounted(layers.PadIntoWindow):
    op_types = ("AveragePool",)

    def changes(self) -> dict[str, Any]:
        return {}


@fault(
    "fusion",
    "batch_norm_default_epsilon",
    "a BatchNormalization is folded into a Conv with the default epsilon instead of its own",
    must_name=(r"conv", r"batch_?norm|\bbn\b"),
    witness=lambda: chain(
        noise(1, 2, 4),
        then("Conv", noise(2, 2, 2)),
        then("BatchNormalization", *noise(3, 2), floats([0.5, 1]), epsilon=0.1),
    ),
    batch="operators",
)
@rewriting
class BatchNormDefaultEpsilon(layers.BatchNormIntoConv):
    def deviation(self, norm: BatchNormalization, variance: Array) -> Array:
        return np.asarray(np.sqrt(variance + 1e-5))


@fault(
    "fusion",
    "add_along_any_axis",
    "an Add with one constant for each filter becomes the Conv's bias, whichever axis it lies on",
    must_name=(r"conv", r"\badd"),
    witness=lambda: chain(noise(1, 2, 4), then("Conv", noise(3, 2, 2)), then("Add", noise(3))),
    batch="operators",
)
@rewriting
class AddAlongAnyAxis(layers.ConstantIntoConv):
    op_types = ("Add",)

    def is_per_channel(self, constant: Array, y: Array) -> bool:
        return bool(constant.size == y.shape[1])


@fault(
    "fusion",
    "relu_despite_second_reader",
    "a Relu is fused into a Conv whose result has a second reader",
    must_name=(r"conv", r"relu"),
    witness=lambda: graph(
        [
            make_node("Conv", ["x", "w"], ["t"]),
            make_node("Relu", ["t"], ["r"]),
            make_node("Add", ["t", "r"], ["y"]),
        ],
        {"x": noise(1, 2, 6)},
        {"w": noise(3, 2, 2)},
    ),
    batch="operators",
)
@rewriting
class ReluDespiteSecondReader(layers.ReluIntoConv):
    def suits(self, readers: list[str]) -> bool:
        return "Relu" in readers


@fault(
    "fusion",
    "transpose_checked_by_last_axis",
    "a Transpose becomes a flag of MatMul if its last axis fits, although it moves batch axes too",
    must_name=(r"transpose", r"matmul"),
    witness=lambda: chain(
        noise(2, 3, 4), then("Transpose", perm=[2, 0, 1]), then("MatMul", noise(3, 2))
    ),
    batch="operators",
)
@rewriting
class TransposeCheckedByLastAxis(layers.TransposeIntoMatMul):
    def swaps(self, perm: list[int]) -> bool:
        return perm[-1] == len(perm) - 2


@fault(
    "fusion",
    "dividend_taken_as_scale",
    "a Div of a constant by a MatMul or Gemm is fused as if it divided by the constant",
    must_name=(r"matmul|gemm", r"\bdiv"),
    witness=lambda: chain(noise(2, 3), then("MatMul", noise(3, 2)), then("Div", floats(2), slot=1)),
    batch="operators",
)
@rewriting
class DividendTakenAsScale(layers.ScaleIntoProduct):
    op_types = ("Div",)

    def is_divisor(self, slot: int) -> bool:
        return True


@fault(
    "fusion",
    "layer_norm_any_axis",
    "a written-out layer norm over any one axis is fused as one over the last axis",
    must_name=(r"layer[_ ]?norm|reduce_?mean", r"\bax[ei]s\b"),
    witness=lambda: layer_norm(axis=1),
    batch="operators",
)
@rewriting
class LayerNormAnyAxis(formulas.LayerNormWrittenOut):
    def first_trailing(self, axes: list[int], rank: int) -> int | None:
        return rank - 1 if len(axes) == 1 else super().first_trailing(axes, rank)


@fault(
    "fusion",
    "gelu_any_divisor",
    "a written-out GELU is fused whatever constant scales the argument of its Erf",
    must_name=(r"gelu|\berf\b",),
    witness=lambda: gelu(divisor=2),
    batch="operators",
)
@rewriting
class GeluAnyDivisor(formulas.GeluWrittenOut):
    def divides_by_root_two(self, scaled: Step) -> bool:
        return scaled.scalar(1) is not None


@fault(
    "fusion",
    "cast_judged_by_width",
    "the first of two Casts is dropped if its type is no narrower, even from float to integer",
    must_name=(
        r"cast",
        r"cast.*cast|\btwo\b|chain|pair|consecutive|round[- ]?trip|fus(ed|ing)|merg",
    ),
    witness=lambda: chain(
        floats([1.5, -2.5]), then("Cast", to=TensorProto.INT32), then("Cast", to=TensorProto.FLOAT)
    ),
    batch="operators",
)
@rewriting
class CastJudgedByWidth(chains.CastChain):
    def is_lossless(self, source: DType, target: DType) -> bool:
        return source.itemsize <= target.itemsize


@fault(
    "fusion",
    "pair_ignores_zero_points",
    "a DequantizeLinear and a QuantizeLinear with one scale cancel, even if zero points differ",
    must_name=(
        r"quanti[sz]|\bq?dq\b",
        r"zero[_ ]?point|\bzp\b|pair|cancel|(quanti|dq).*(quanti|dq)",
    ),
    witness=lambda: chain(
        integers([10, 20], "uint8"),
        then("DequantizeLinear", floats(0.5), integers(3, "uint8")),
        then("QuantizeLinear", floats(0.5), integers(7, "uint8")),
    ),
    batch="operators",
)
@rewriting
class PairIgnoresZeroPoints(chains.QuantizePair):
    def agree(self, old_zero_point: Array, new_zero_point: Array) -> bool:
        return True


@fault(
    "fusion",
    "relu_dropped_before_clip",
    "a Relu before a Clip is dropped without raising a negative min to 0",
    must_name=(r"relu", r"clip"),
    witness=lambda: chain(floats([-2, 2]), then("Relu"), then("Clip", floats(-1), floats(1))),
    batch="operators",
)
@rewriting
class ReluDroppedBeforeClip(chains.ReluIntoClip):
    def raised(self, low: Array) -> Array:
        return low
