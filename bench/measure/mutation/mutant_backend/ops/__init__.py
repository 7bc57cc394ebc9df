"""The correct kernels, by ONNX operator name."""

from . import glue_math, glue_shape, quantize
from .kernel import Kernel
from .recurrent import Gru, Lstm, Rnn
from .resize import Resize
from .slice import Slice
from .transpose import Transpose

_CLASSES: tuple[type[Kernel], ...] = (
    *(Lstm, Gru, Rnn, Slice, Transpose, Resize),
    *glue_math.KERNELS,
    *glue_shape.KERNELS,
    *quantize.KERNELS,
)
KERNELS = {op_type: kernel for kernel in _CLASSES for op_type in kernel.op_types}
