"""Faults in RNN."""

import numpy as np

from ..dtypes import Array
from ..ops.activations import Activation
from ..ops.recurrent import Cell, Rnn, State
from .registry import fault
from .witness import recurrent


@fault(
    "rnn",
    "activation_alpha_ignored",
    "activation_alpha is ignored: each function takes its default, and ScaledTanh takes 1",
    must_name=(r"alpha|α",),
    witness=lambda: recurrent("RNN", activations=["LeakyRelu"], activation_alpha=[0.5]),
)
class ActivationAlphaIgnored(Rnn):
    def activate(self, function: Activation, x: Array) -> Array:
        default = {"leakyrelu": 0.01, "hardsigmoid": 0.2}.get(function.name, 1.0)
        alpha = float(np.float32(default))
        return super().activate(Activation(function.name, alpha, function.beta), x)


@fault(
    "rnn",
    "reverse_output_order",
    "the reverse direction writes Y in the order of its visits, not under each step's own time",
    must_name=(r"revers|backward|bidirectional|direction",),
    witness=lambda: recurrent("RNN", direction="reverse"),
)
class ReverseOutputOrder(Rnn):
    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        y, state = super().scan(cell, x, lengths, state)
        if cell.reverse:
            for row, length in enumerate(lengths):
                y[:length, row] = y[:length, row][::-1]
        return y, state
