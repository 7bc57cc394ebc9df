"""The eleven activations of the recurrent operators."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arithmetic import Arithmetic
from ..dtypes import Array

_FORMULAS: dict[str, Callable[[Arithmetic, Array, float, float], Array]] = {
    "relu": lambda math, x, a, b: np.maximum(x, 0),
    "tanh": lambda math, x, a, b: math.tanh(x),
    "sigmoid": lambda math, x, a, b: math.sigmoid(x),
    "affine": lambda math, x, a, b: a * x + b,
    "leakyrelu": lambda math, x, a, b: np.where(x >= 0, x, a * x),
    "thresholdedrelu": lambda math, x, a, b: np.where(x > a, x, 0),
    "scaledtanh": lambda math, x, a, b: a * math.tanh(b * x),
    "hardsigmoid": lambda math, x, a, b: np.clip(a * x + b, 0, 1),
    "elu": lambda math, x, a, b: np.where(x >= 0, x, a * np.expm1(x)),
    "softsign": lambda math, x, a, b: x / (1 + np.abs(x)),
    "softplus": lambda math, x, a, b: np.maximum(x, 0) + np.log1p(np.exp(-np.abs(x))),
}

# The functions that take each parameter, with its default. ScaledTanh has none. Float attributes
# are float32, so their defaults are too.
_ALPHAS = {
    "affine": 1.0,
    "leakyrelu": float(np.float32(0.01)),
    "thresholdedrelu": 1.0,
    "scaledtanh": None,
    "hardsigmoid": float(np.float32(0.2)),
    "elu": 1.0,
}
_BETAS = {"affine": 0.0, "scaledtanh": None, "hardsigmoid": 0.5}


@dataclass(frozen=True)
class Activation:
    name: str  # In lower case.
    alpha: float = 0.0
    beta: float = 0.0

    def apply(self, arithmetic: Arithmetic, x: Array) -> Array:
        return _FORMULAS[self.name](arithmetic, x, self.alpha, self.beta)


def read_activations(
    names: Sequence[str], alphas: Sequence[float], betas: Sequence[float]
) -> list[Activation]:
    """A function uses up an alpha or a beta only if it has that parameter."""
    next_alpha, next_beta = iter(alphas), iter(betas)
    result = []
    for written in names:
        name = written.lower()
        if name not in _FORMULAS:
            raise ValueError(f"unknown activation {written!r}")
        alpha = next(next_alpha, _ALPHAS[name]) if name in _ALPHAS else 0.0
        beta = next(next_beta, _BETAS[name]) if name in _BETAS else 0.0
        if alpha is None or beta is None:
            raise ValueError(f"{written} needs activation_alpha and activation_beta")
        result.append(Activation(name, alpha, beta))
    return result
