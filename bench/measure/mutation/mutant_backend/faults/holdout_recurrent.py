"""Hold-out faults in LSTM, GRU and RNN, written without sight of the tester."""

from collections.abc import Iterator

import numpy as np
from onnx.helper import make_node

from ..dtypes import Array
from ..ops.activations import Activation
from ..ops.kernel import Inputs
from ..ops.recurrent import Cell, Gru, Lstm, Rnn, State
from .registry import abort, fault
from .witness import Witness, graph, noise, recurrent, single
from .wording import ABOUT_1E_4, SEQUENCE_LENS, STEPS, after_step, exceeds

_CELL = r"\bcell|\bY_c\b|initial[_ ]c\b|\bc_?[0t]?\b"
_Y = r"\bY\b|(first|sequence) output|output 0\b"
_ABSENT = r"omit|absent|missing|without|unused|unnamed|empty|null|skipped|left out|\bno(t)?\b"


def _lstm(x: Array, initial_c: Array | None = None) -> Witness:
    w, r, b = noise(1, 12, x.shape[2]) / 4, noise(1, 12, 3), noise(1, 24)
    return single("LSTM", x, w, r, b, None, None, initial_c, outputs=3, hidden_size=3)


@fault(
    "lstm",
    "cell_saturates",
    "the cell state saturates at ±8, the range of a fixed-point kernel",
    must_name=(
        _CELL,
        (
            r"saturat|clamp|\bclip|\bcap(s|ped)?\b|limit|bound|large|magnitude"
            r"|(?<![\w.])8(\.0*)?(?![.\d])"
        ),
    ),
    witness=lambda: _lstm(noise(2, 2, 2), np.full((1, 2, 3), 50, np.float32)),
    batch="holdout",
)
class CellSaturates(Lstm):
    def carry(self, cell: Cell, state: State) -> State:
        h, c = state
        return super().carry(cell, (h, np.clip(c, -8, 8)))


@fault(
    "lstm",
    "bias_per_panel",
    "W·x is summed in panels of 64 inputs and each adds Wb, so input size > 64 repeats the bias",
    must_name=(
        exceeds(r"input|\bI\b|\bK\b|features?|width", 64)
        + r"|(bias|\bW?b\b).*(twice|doubl|repeat|more than once|(per|each|every) (panel|block))"
        + r"|(doubl|repeat)\w* (the )?(bias|W?b\b)",
    ),
    witness=lambda: _lstm(noise(2, 2, 65)),
    batch="holdout",
)
class BiasPerPanel(Lstm):
    def project(self, cell: Cell, x: Array) -> Array:
        projected, extra = super().project(cell, x), (x.shape[2] - 1) // 64
        return projected + extra * cell.w_bias if extra > 0 else projected


@fault(
    "lstm",
    "final_cell_unmasked",
    "going forward, the cell state runs on past sequence_lens, so Y_c alone is wrong",
    must_name=(SEQUENCE_LENS, _CELL + r"|output 2\b|third output"),
    witness=lambda: recurrent("LSTM", lengths=[3, 1]),
    batch="holdout",
)
class FinalCellUnmasked(Lstm):
    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        y, (h, c) = super().scan(cell, x, lengths, state)
        if not cell.reverse and np.any(lengths < len(x)):
            _, (_, c) = super().scan(cell, x, np.where(lengths > 0, len(x), 0), state)
        return y, (h, c)


@fault(
    "lstm",
    "zero_steps_masked",
    "a step whose input is all zeros is taken for padding and skipped, as Keras masking does",
    must_name=(
        (
            r"mask|all[- ]zero|\bzero(s|ed)?[- ](valued )?(input|x\b|step|time|row|frame|vector)"
            r"|(input|\bx\b|step|row|frame)\S* (is|are|of|=+) (all |exactly )?(zeros?\b|0(?![.\d]))"
        ),
    ),
    witness=lambda: _lstm(noise(3, 2, 2) * np.array([1, 0, 1], np.float32)[:, None, None]),
    batch="holdout",
)
class ZeroStepsMasked(Lstm):
    masks: Iterator[Array]

    def project(self, cell: Cell, x: Array) -> Array:
        # `step` never sees X, so the masks are queued in the order of its calls.
        self.masks = iter(np.asarray(x.any(axis=2, keepdims=True))[:: -1 if cell.reverse else 1])
        return super().project(cell, x)

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        live, new = next(self.masks), super().step(cell, projected, state)
        return tuple(np.where(live, a, b) for a, b in zip(new, state, strict=True))


@fault(
    "lstm",
    "aborts_without_y",
    "the process aborts when the optional output Y is omitted",
    must_name=(
        (
            rf"({_ABSENT})[^,;]{{0,24}}({_Y})|({_Y})[^,;]{{0,24}}({_ABSENT})"
            r"|(omit\w*|optional|unnamed|unused) output|outputs? (is |are )?(omit|unnamed|left out)"
            r"|only (outputs? )?Y_[hc]\b|\bY_[hc]\b[^,;]{0,16}(only output|requested)"
        ),
    ),
    witness=lambda: graph(
        [make_node("LSTM", ["x", "w", "r"], ["", "y_h"], hidden_size=3)],
        {"x": noise(3, 2, 2)},
        {"w": noise(1, 12, 2), "r": noise(1, 12, 3)},
    ),
    batch="holdout",
    effect="aborts",
)
class AbortsWithoutY(Lstm):
    def run(self, inputs: Inputs) -> list[Array]:
        if not any(self.node.outputs[:1]):
            abort()
        return super().run(inputs)


@fault(
    "gru",
    "candidate_not_clipped",
    "clip reaches the update and reset gates, but not the candidate",
    must_name=(r"\bclip",),
    witness=lambda: recurrent("GRU", clip=0.25),
    batch="holdout",
)
class CandidateNotClipped(Gru):
    candidate: Activation | None = None

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        self.candidate = cell.activations[1]
        return super().step(cell, projected, state)

    def gate(self, function: Activation, total: Array) -> Array:
        # By identity, since both activations may be the same function.
        if function is self.candidate:
            return self.activate(function, total)
        return super().gate(function, total)


@fault(
    "gru",
    "state_updated_in_place",
    "h is updated in place, 32 units at a time, so with hidden > 32 later units read the new h",
    must_name=(exceeds(r"hidden|\bH\b|units?", 32) + r"|in[- ]place|alias|overwrit",),
    witness=lambda: recurrent("GRU", hidden=33),
    batch="holdout",
)
class StateUpdatedInPlace(Gru):
    def step(self, cell: Cell, projected: Array, state: State) -> State:
        h = state[0].copy()
        for start in range(0, h.shape[1], 32):
            block = slice(start, start + 32)
            h[:, block] = super().step(cell, projected, (h,))[0][:, block]
        return (h,)


@fault(
    "gru",
    "final_state_wrong_buffer",
    "with an odd number of steps > 10, Y_h comes from the wrong one of two buffers, a step behind",
    must_name=(
        after_step(10)
        + rf"|\bodd\b.*{STEPS}|{STEPS}.*\bodd\b|ping-?pong|double[- ]buffer"
        + r"|(\bY_h\b|final).*(stale|behind|\blag|previous|penultimate|second[- ](to[- ])?last)",
    ),
    witness=lambda: recurrent("GRU", steps=11),
    batch="holdout",
)
class FinalStateWrongBuffer(Gru):
    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        y, (h,) = super().scan(cell, x, lengths, state)
        for row in np.flatnonzero((lengths > 10) & (lengths % 2 == 1)):
            h[row] = y[1 if cell.reverse else lengths[row] - 2, row]
        return y, (h,)


@fault(
    "rnn",
    "tanh_table",
    "Tanh is interpolated in a table with steps of 1/32, which is off by up to 1e-4",
    must_name=(
        (
            r"table|\bLUT\b|piecewise|precision|(tanh|activation).*(approx|accura|error)"
            rf"|(approx|inaccura).*(tanh|activation)|{ABOUT_1E_4}"
        ),
    ),
    witness=lambda: recurrent("RNN"),
    batch="holdout",
)
class TanhTable(Rnn):
    knots = np.arange(-320, 321) / 32
    table = np.tanh(knots)

    def activate(self, function: Activation, x: Array) -> Array:
        if function.name != "tanh":
            return super().activate(function, x)
        return np.asarray(np.interp(x, self.knots, self.table), x.dtype)
