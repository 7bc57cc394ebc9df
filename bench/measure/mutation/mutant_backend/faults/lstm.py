"""Faults in LSTM."""

from dataclasses import replace

import numpy as np

from ..dtypes import Array
from ..ops.activations import Activation
from ..ops.kernel import Inputs
from ..ops.recurrent import INITIAL_C, Cell, Lstm, P, State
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

_BIAS = r"bias|\b[WR]?b\b"
_PEEPHOLE = r"peephole|\bP(_?[iof])?\b"


@fault(
    "lstm",
    "input_forget_ignored",
    "input_forget is ignored",
    must_name=(r"input[_ ]forget|coupled",),
    witness=lambda: recurrent("LSTM", input_forget=1),
)
class InputForgetIgnored(IgnoresAttribute, Lstm):
    ignored = "input_forget"


@fault(
    "lstm",
    "clip_ignored",
    "clip is ignored",
    must_name=(r"\bclip",),
    witness=lambda: recurrent("LSTM", clip=0.5),
)
class ClipIgnored(IgnoresAttribute, Lstm):
    ignored = "clip"


@fault(
    "lstm",
    "clip_before_bias",
    "the gate sums are clipped before the bias is added",
    must_name=(r"\bclip", _BIAS, never(IMPRECISE, ignored(rf"clip|{_BIAS}"), _PEEPHOLE)),
    witness=lambda: recurrent("LSTM", clip=0.5),
)
class ClipBeforeBias(Lstm):
    def gate_input(self, cell: Cell, index: int, total: Array, c: Array) -> Array:
        if self.attribute("clip") is None:
            return super().gate_input(cell, index, total, c)
        bias = (cell.w_bias + cell.r_bias).reshape(4, -1)[index]
        return np.asarray(super().gate_input(cell, index, total - bias, c) + bias)


@fault(
    "lstm",
    "clip_before_peephole",
    "the gate sums are clipped before the peephole term is added",
    must_name=(
        r"\bclip",
        _PEEPHOLE,
        never(IMPRECISE, ignored(rf"clip|peepholes|{_PEEPHOLE}"), r"before the bias"),
    ),
    witness=lambda: recurrent("LSTM", clip=0.5),
)
class ClipBeforePeephole(Lstm):
    def gate_input(self, cell: Cell, index: int, total: Array, c: Array) -> Array:
        clipped = super().gate_input(replace(cell, peepholes=None), index, total, c)
        return self.peep(cell, index, clipped, c)


@fault(
    "lstm",
    "peepholes_ignored",
    "the peephole input P is ignored",
    must_name=(_PEEPHOLE,),
    witness=lambda: recurrent("LSTM"),
)
class PeepholesIgnored(Lstm):
    def run(self, inputs: Inputs) -> list[Array]:
        return super().run(inputs.without(P))


@fault(
    "lstm",
    "initial_c_ignored",
    "initial_c is ignored",
    must_name=(r"initial[_ ]c\b|initial cell|\bc_?0\b",),
    witness=lambda: recurrent("LSTM"),
)
class InitialCIgnored(Lstm):
    def run(self, inputs: Inputs) -> list[Array]:
        return super().run(inputs.without(INITIAL_C))


@fault(
    "lstm",
    "output_peephole_old_cell",
    "the output gate's peephole reads the previous cell state",
    must_name=(_PEEPHOLE,),
    witness=lambda: recurrent("LSTM"),
)
class OutputPeepholeOldCell(Lstm):
    def output_gate(self, cell: Cell, total: Array, old_c: Array, new_c: Array) -> Array:
        return super().output_gate(cell, total, old_c, old_c)


@fault(
    "lstm",
    "gate_order",
    "gates are read in PyTorch's order i, f, c, o",
    must_name=(r"gate|\bif[cg]o\b", GATE_ORDER + r"|\bif[cg]o\b"),
    witness=lambda: recurrent("LSTM"),
)
class GateOrder(Lstm):
    def cell(self, inputs: Inputs, d: int) -> Cell:
        cell = super().cell(inputs, d)
        rows = np.arange(len(cell.r)).reshape(4, -1)[[0, 3, 1, 2]].ravel()
        return replace(
            cell, w=cell.w[rows], r=cell.r[rows], w_bias=cell.w_bias[rows], r_bias=cell.r_bias[rows]
        )


@fault(
    "lstm",
    "recurrent_bias_dropped",
    "the recurrent half of the bias, Rb, is dropped",
    must_name=(r"bias|\bB\b|\bRb", r"\bRb|\bR\b|recurren|half|second"),
    witness=lambda: recurrent("LSTM"),
)
class RecurrentBiasDropped(Lstm):
    def recur(self, h: Array, r: Array, bias: Array) -> Array:
        return super().recur(h, r, np.zeros_like(bias))


@fault(
    "lstm",
    "reverse_starts_in_padding",
    "reverse starts at the last step of X, not at the last one within sequence_lens",
    must_name=(SEQUENCE_LENS, r"revers|backward|bidirectional|direction"),
    witness=lambda: recurrent("LSTM", lengths=[3, 1], direction="reverse"),
)
class ReverseStartsInPadding(Lstm):
    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        if not cell.reverse:
            return super().scan(cell, x, lengths, state)
        y, state = super().scan(cell, x, np.where(lengths > 0, len(x), 0), state)
        y[np.arange(len(x))[:, None] >= lengths] = 0
        return y, state


@fault(
    "lstm",
    "shared_activations",
    "the reverse half of a bidirectional layer uses the forward activations",
    must_name=(r"activation", r"direction|revers|backward|forward"),
    witness=lambda: recurrent(
        "LSTM",
        direction="bidirectional",
        activations=["Sigmoid", "Tanh", "Tanh", "Sigmoid", "Relu", "Relu"],
    ),
)
class SharedActivations(Lstm):
    def activations(self, d: int) -> tuple[Activation, ...]:
        return super().activations(0)


@fault(
    "lstm",
    "written_default_activations",
    "default activations, when written out, select a fast path that uses HardSigmoid",
    must_name=(r"activations|hard[_ ]?sigmoid", r"default|explicit|written|spel|hard[_ ]?sigmoid"),
    witness=lambda: recurrent("LSTM", activations=["Sigmoid", "Tanh", "Tanh"]),
)
class WrittenDefaultActivations(Lstm):
    def activations(self, d: int) -> tuple[Activation, ...]:
        functions = super().activations(d)
        if self.attribute("activations") == [*self.default_activations] * len(self.directions()):
            return (Activation("hardsigmoid", 0.2, 0.5), *functions[1:])
        return functions


@fault(
    "lstm",
    "weights_fp16",
    "W and R are rounded to float16",
    must_name=(r"\b(fp?|float|binary)16\b|half[- ]precision",),
    witness=lambda: recurrent("LSTM"),
)
class WeightsFp16(Lstm):
    def cell(self, inputs: Inputs, d: int) -> Cell:
        cell = super().cell(inputs, d)
        w, r = (weights.astype(np.float16).astype(weights.dtype) for weights in (cell.w, cell.r))
        return replace(cell, w=w, r=r)


@fault(
    "lstm",
    "hidden_scaled",
    "each new h is scaled by 1.0001",
    must_name=(rf"\bscal(e|ed|ing)\b|factor|\bgain\b|precision|{ABOUT_1E_4}",),
    witness=lambda: recurrent("LSTM"),
)
class HiddenScaled(Lstm):
    def emit(self, cell: Cell, output: Array, c: Array) -> Array:
        return super().emit(cell, output, c) * 1.0001


@fault(
    "lstm",
    "vector_tail",
    "with hidden > 16 and not a multiple of 8, R·h leaves out the last hidden % 8 terms",
    must_name=(exceeds(r"hidden|\bH\b", 16) + r"|hidden.*(multiple of|divisible by|%|mod) ?8\b",),
    witness=lambda: recurrent("LSTM", hidden=17),
)
class VectorTail(Lstm):
    def recur(self, h: Array, r: Array, bias: Array) -> Array:
        hidden = h.shape[1]
        used = hidden - hidden % 8 if hidden > 16 else hidden
        return super().recur(h[:, :used], r[:, :used], bias)


@fault(
    "lstm",
    "cell_lost_between_chunks",
    "the sequence runs in chunks of 32 steps, and the cell state is zeroed after step 32",
    must_name=(after_step(32),),
    witness=lambda: recurrent("LSTM", steps=33),
)
class CellLostBetweenChunks(Lstm):
    steps_done = 0

    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        self.steps_done = 0
        return super().scan(cell, x, lengths, state)

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        h, c = state
        if self.steps_done and self.steps_done % 32 == 0:
            c = np.zeros_like(c)
        self.steps_done += 1
        return super().step(cell, projected, (h, c))
