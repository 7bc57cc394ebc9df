"""The correct kernels, by ONNX operator name."""

from . import (
    attention,
    cast,
    conv,
    elementwise,
    gather,
    matmul,
    movement,
    norm,
    pad,
    pool,
    quantize,
    reduce,
    softmax,
    unary,
)
from .kernel import Kernel
from .recurrent import Gru, Lstm, Rnn
from .resize import Resize
from .slice import Slice
from .transpose import Transpose

_CLASSES: tuple[type[Kernel], ...] = (
    *(Lstm, Gru, Rnn, Slice, Transpose, Resize),
    *(*conv.KERNELS, *matmul.KERNELS, *pool.KERNELS, *norm.KERNELS, *softmax.KERNELS),
    *(*unary.KERNELS, *elementwise.KERNELS, *reduce.KERNELS, *cast.KERNELS, *quantize.KERNELS),
    *(*movement.KERNELS, *pad.KERNELS, *gather.KERNELS, *attention.KERNELS),
)
KERNELS = {op_type: kernel for kernel in _CLASSES for op_type in kernel.op_types}
