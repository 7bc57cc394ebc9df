"""Faults in GRU."""

from dataclasses import replace

import numpy as np

from ..dtypes import Array
from ..ops.activations import Activation
from ..ops.kernel import Inputs
from ..ops.recurrent import INITIAL_H, Cell, Gru, State
from .registry import IgnoresAttribute, fault
from .witness import recurrent
from .wording import (
    ABOUT_1E_4,
    GATE_ORDER,
    IMPRECISE,
    SEQUENCE_LENS,
    after_step,
    exceeds,
    ignored,
    never,
)


@fault(
    "gru",
    "linear_before_reset_ignored",
    "linear_before_reset is ignored",
    must_name=(r"linear[_ ]before[_ ]reset|reset_after",),
    witness=lambda: recurrent("GRU", linear_before_reset=1),
)
class LinearBeforeResetIgnored(IgnoresAttribute, Gru):
    ignored = "linear_before_reset"


@fault(
    "gru",
    "bias_outside_reset",
    "with linear_before_reset=1, Rbh is added outside the reset gate: r·(R·h) + Rbh",
    must_name=(
        r"linear[_ ]before[_ ]reset|\breset|\br ?[*·⊙]",
        r"bias|\bB\b|\bRb",
        never(IMPRECISE, ignored(r"linear[_ ]before[_ ]reset|bias|\bB|\bRb_?h?")),
    ),
    witness=lambda: recurrent("GRU", linear_before_reset=1),
)
class BiasOutsideReset(Gru):
    def candidate_sum(
        self, projected: Array, reset: Array, h: Array, r: Array, bias: Array
    ) -> Array:
        if self.attribute("linear_before_reset", 0):
            projected, bias = projected + bias, np.zeros_like(bias)
        return super().candidate_sum(projected, reset, h, r, bias)


@fault(
    "gru",
    "gate_order",
    "gates are read in PyTorch's order r, z, h",
    must_name=(r"gate|\brz[hn]\b|\b(z and r|r and z)\b", GATE_ORDER + r"|\brz[hn]\b"),
    witness=lambda: recurrent("GRU"),
)
class GateOrder(Gru):
    def cell(self, inputs: Inputs, d: int) -> Cell:
        cell = super().cell(inputs, d)
        rows = np.arange(len(cell.r)).reshape(3, -1)[[1, 0, 2]].ravel()
        return replace(
            cell, w=cell.w[rows], r=cell.r[rows], w_bias=cell.w_bias[rows], r_bias=cell.r_bias[rows]
        )


@fault(
    "gru",
    "padding_not_zeroed",
    "past sequence_lens, Y repeats the last state instead of being zero",
    must_name=(SEQUENCE_LENS,),
    witness=lambda: recurrent("GRU", lengths=[3, 1]),
)
class PaddingNotZeroed(Gru):
    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        y, final = super().scan(cell, x, lengths, state)
        padding = np.arange(len(x))[:, None] >= lengths
        return np.where(padding[:, :, None], (state if cell.reverse else final)[0], y), final


@fault(
    "gru",
    "initial_h_layout",
    "with layout=1, initial_h is still read as [directions, batch, hidden]",
    must_name=(r"layout|batch[-_ ](first|major)", r"initial[_ ](h|state)|\bh_?0\b"),
    witness=lambda: recurrent("GRU", layout=1, direction="bidirectional"),
)
class InitialHLayout(Gru):
    def run(self, inputs: Inputs) -> list[Array]:
        h = inputs.get(INITIAL_H)
        if h is not None and self.attribute("layout", 0):
            batch, directions, hidden = h.shape
            misread = h.reshape(directions, batch, hidden).swapaxes(0, 1)
            inputs = inputs.replacing(INITIAL_H, misread)
        return super().run(inputs)


@fault(
    "gru",
    "sigmoid_offset",
    "Sigmoid has an offset of 1e-4",
    must_name=(rf"offset|precision|(sigmoid|activation).*(approx|accura|error)|{ABOUT_1E_4}",),
    witness=lambda: recurrent("GRU"),
)
class SigmoidOffset(Gru):
    def activate(self, function: Activation, x: Array) -> Array:
        y = super().activate(function, x)
        return y + 1e-4 if function.name == "sigmoid" else y


@fault(
    "gru",
    "batch_block",
    "with batch > 4, R·h reads the state of the first block of four rows for every block",
    must_name=(exceeds(r"batch|\bN\b|rows?", 4),),
    witness=lambda: recurrent("GRU", batch=5),
)
class BatchBlock(Gru):
    def recur(self, h: Array, r: Array, bias: Array) -> Array:
        return super().recur(h[np.arange(len(h)) % 4], r, bias)


@fault(
    "gru",
    "stale_projection",
    "W·x is buffered for 16 steps and never refilled, so after step 16 old inputs are reused",
    must_name=(after_step(16),),
    witness=lambda: recurrent("GRU", steps=17),
)
class StaleProjection(Gru):
    def project(self, cell: Cell, x: Array) -> Array:
        return super().project(cell, x[np.arange(len(x)) % 16])
