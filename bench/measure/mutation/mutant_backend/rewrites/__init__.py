"""What an optimiser rewrites, with every check in place. The style `fused` applies them all."""

from .chains import CastChain, QuantizePair, ReluIntoClip, ReluIntoQuantize
from .formulas import GeluWrittenOut, LayerNormWrittenOut
from .layers import (
    BatchNormIntoConv,
    ConstantIntoConv,
    PadIntoWindow,
    ReluIntoConv,
    ScaleIntoProduct,
    TransposeIntoMatMul,
)
from .rewrite import Rewrite

REWRITES: tuple[Rewrite, ...] = (
    *(PadIntoWindow(), BatchNormIntoConv(), ConstantIntoConv(), ReluIntoConv()),
    *(TransposeIntoMatMul(), ScaleIntoProduct(), LayerNormWrittenOut(), GeluWrittenOut()),
    *(CastChain(), QuantizePair(), ReluIntoClip(), ReluIntoQuantize()),
)
