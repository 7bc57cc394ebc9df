"""Functions and activations of one tensor. 16-bit floats are computed in float32."""

import math
from collections.abc import Callable
from typing import ClassVar

import numpy as np

from ..dtypes import Array, as_real, widen
from .activations import Activation
from .kernel import Inputs, Kernel, SingleOutput, simple

_SAME_NAME = "Abs Sign Reciprocal Floor Ceil Sqrt Exp Log Sin Cos Tan Sinh Cosh".split()
_INVERSES = "Asin Acos Atan Asinh Acosh Atanh".split()
_UFUNCS: dict[str, np.ufunc] = {
    **{name: getattr(np, name.lower()) for name in _SAME_NAME},
    **{name: getattr(np, f"arc{name[1:]}") for name in _INVERSES},
    "Neg": np.negative,
    "Round": np.rint,
    "Not": np.logical_not,
    "BitwiseNot": np.invert,
}

# Those that the recurrent operators have too, with the default of alpha.
_ALPHAS = {
    **dict.fromkeys(("Relu", "Sigmoid", "Tanh", "Softplus", "Softsign"), 0.0),
    "LeakyRelu": 0.01,
    "ThresholdedRelu": 1.0,
    "HardSigmoid": 0.2,
    "Elu": 1.0,
}


def _erf(x: Array) -> Array:
    return np.array([math.erf(value) for value in x.flat], x.dtype).reshape(x.shape)


def gelu(kernel: Kernel, x: Array) -> Array:
    if kernel.attribute("approximate", "none") == "tanh":
        gate = kernel.arithmetic.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x * x * x))
    else:
        gate = _erf(np.asarray(x / math.sqrt(2)))
    return np.asarray(0.5 * x * (1 + gate))


def _selu(kernel: Kernel, x: Array) -> Array:
    elu = Activation("elu", kernel.real("alpha", 1.6732632423543772)).apply(kernel.arithmetic, x)
    return kernel.real("gamma", 1.0507009873554805) * elu


def _celu(kernel: Kernel, x: Array) -> Array:
    alpha = kernel.real("alpha", 1)
    return np.asarray(np.maximum(x, 0) + np.minimum(alpha * np.expm1(x / alpha), 0))


def _shrink(kernel: Kernel, x: Array) -> Array:
    limit, bias = kernel.real("lambd", 0.5), kernel.real("bias", 0)
    return np.where(x < -limit, x + bias, np.where(x > limit, x - bias, 0))


_FORMULAS: dict[str, Callable[[Kernel, Array], Array]] = {
    "Erf": lambda kernel, x: _erf(x),
    "Gelu": gelu,
    "Selu": _selu,
    "Celu": _celu,
    "Shrink": _shrink,
    "HardSwish": lambda kernel, x: x * np.clip(x / 6 + 0.5, 0, 1),
    "Mish": lambda kernel, x: x * kernel.arithmetic.tanh(np.logaddexp(x, 0)),
    "Swish": lambda kernel, x: x * kernel.arithmetic.sigmoid(kernel.real("alpha", 1) * x),
}


class Unary(SingleOutput):
    op_types: ClassVar[tuple[str, ...]] = (*_UFUNCS, *_ALPHAS, *_FORMULAS)

    def compute(self, inputs: Inputs) -> Array:
        return self.apply(widen(inputs[0]))

    def apply(self, x: Array) -> Array:
        name = self.node.op_type
        if name in _UFUNCS:
            return np.asarray(_UFUNCS[name](x))
        if name in _FORMULAS:
            return _FORMULAS[name](self, as_real(x))
        alpha, beta = self.real("alpha", _ALPHAS[name]), self.real("beta", 0.5)
        return Activation(name.lower(), alpha, beta).apply(self.arithmetic, x)


class Clip(SingleOutput):
    op_types = ("Clip",)

    def compute(self, inputs: Inputs) -> Array:
        y, (low, high) = widen(inputs[0]), self.bounds(inputs)
        y = y if low is None else np.maximum(y, widen(low).reshape(()))
        return y if high is None else np.minimum(y, widen(high).reshape(()))

    def bounds(self, inputs: Inputs) -> tuple[Array | None, Array | None]:
        if self.node.opset >= 11:
            return inputs.get(1), inputs.get(2)
        largest = float(np.finfo(np.float32).max)
        low, high = self.real("min", -largest), self.real("max", largest)
        return np.array(low, np.float32), np.array(high, np.float32)


@simple("IsNaN")
def _is_nan(kernel: Kernel, inputs: Inputs) -> Array:
    return np.asarray(np.isnan(widen(inputs[0])))


@simple("IsInf")
def _is_inf(kernel: Kernel, inputs: Inputs) -> Array:
    x = widen(inputs[0])
    negative, positive = (kernel.attribute(f"detect_{s}", 1) for s in ("negative", "positive"))
    return np.asarray(np.isinf(x) & np.where(x < 0, bool(negative), bool(positive)))


class _Dropout(Kernel):
    op_types = ("Dropout",)

    def run(self, inputs: Inputs) -> list[Array]:
        x, ratio = inputs[0], inputs.get(1)
        if inputs.get(2) and (ratio is None or ratio != 0):
            raise NotImplementedError("Dropout in training is not supported")
        return [x, np.ones(x.shape, bool if self.node.opset >= 10 else x.dtype)]


KERNELS = (Unary, Clip, _is_nan, _is_inf, _Dropout)
