"""The second hold-out's faults in LSTM, GRU and RNN, written without sight of the tester."""

from dataclasses import replace

import numpy as np
from onnx.helper import make_node

from ..dtypes import Array
from ..ops.activations import Activation
from ..ops.kernel import Inputs
from ..ops.recurrent import B, Cell, Gru, Lstm, R, Rnn, State
from .registry import fault
from .second_holdout_wording import NEAR, PEEPHOLE, absent, blames_only
from .witness import graph, noise, recurrent, single
from .wording import SEQUENCE_LENS, exceeds, ignored, never

_BIAS = r"\bB\b|\bbias"
_INITIAL_C = r"initial[_ ]c\b|initial cell|\bc_?0\b"
_HIDDEN = r"hidden|\bH\b|units?"


@fault(
    "lstm",
    "third_activation_unread",
    "the third activation, h, is never read: the cell state goes through the second, g",
    must_name=(
        (
            r"(third|3rd|last|output|cell|\bh) activation|activations?(\[2\]| h\b| 3\b)"
            r"|\b(g and h|h and g)\b|\b(h (!=|≠|differs from) g|g (!=|≠|differs from) h)\b"
            rf"|activations{NEAR}(differ|not (the )?default|given|\bset\b|present|custom)"
            r"|(custom|non-?default) activations"
        ),
        never(r"swap|exchang|alpha|beta|\bfirst activation", ignored(r"\bactivations")),
        blames_only("activations"),
    ),
    witness=lambda: recurrent("LSTM", activations=["Sigmoid", "Tanh", "Softsign"]),
    batch="second_holdout",
)
class ThirdActivationUnread(Lstm):
    def activations(self, d: int) -> tuple[Activation, ...]:
        f, g, _ = super().activations(d)
        return f, g, g


@fault(
    "lstm",
    "default_forget_bias",
    "when B is omitted, the forget gate gets TensorFlow's default bias of 1",
    must_name=(
        absent(_BIAS) + r"|forget[_ ]bias|\bforget.*(bias|offset|\+ ?1)|(bias|offset).*\bforget",
        never(ignored(_BIAS), r"(\bB|bias) is (given|present)"),
        blames_only("input_forget"),
        never(r"input_forget (is |= ?)(1|set|ignored)"),
    ),
    witness=lambda: single("LSTM", noise(3, 2, 2), noise(1, 12, 2), noise(1, 12, 3)),
    batch="second_holdout",
)
class DefaultForgetBias(Lstm):
    def cell(self, inputs: Inputs, d: int) -> Cell:
        cell = super().cell(inputs, d)
        if inputs.get(B) is not None:
            return cell
        forget = np.array([0, 0, 1, 0], cell.w_bias.dtype).repeat(cell.r.shape[1])
        return replace(cell, w_bias=forget)


@fault(
    "lstm",
    "initial_c_shared",
    "the reverse half of a bidirectional layer starts from the forward half's initial_c",
    must_name=(
        _INITIAL_C,
        r"bidirectional|(both|two|second|other|forward|first) (direction|half)|directions",
        never(ignored(_INITIAL_C), absent(_INITIAL_C)),
        blames_only("direction"),
    ),
    witness=lambda: recurrent("LSTM", direction="bidirectional"),
    batch="second_holdout",
)
class InitialCShared(Lstm):
    def initial_state(self, inputs: Inputs, d: int, x: Array) -> State:
        return super().initial_state(inputs, d, x)[0], super().initial_state(inputs, 0, x)[1]


@fault(
    "lstm",
    "peephole_tail",
    "with hidden > 4, the scalar tail after the vectors of 4 reads the first units' peepholes",
    must_name=(
        PEEPHOLE,
        exceeds(_HIDDEN, 4)
        + rf"|({_HIDDEN}){NEAR}((multiple of|divisible by|%|mod) ?4|(is|=) ?5)\b|\btail|remainder",
        never(absent(PEEPHOLE), ignored(PEEPHOLE + "|peepholes"), r"is a multiple of"),
        blames_only("peepholes"),
    ),
    witness=lambda: recurrent("LSTM", hidden=6),
    batch="second_holdout",
)
class PeepholeTail(Lstm):
    def cell(self, inputs: Inputs, d: int) -> Cell:
        cell = super().cell(inputs, d)
        if cell.peepholes is None:
            return cell
        units = np.arange(cell.r.shape[1])
        units[len(units) // 4 * 4 :] %= 4
        return replace(cell, peepholes=cell.peepholes[:, units])


@fault(
    "gru",
    "final_state_left_sorted",
    "the batch is sorted by falling sequence_lens for packing, and Y_h is left in that order",
    must_name=(
        SEQUENCE_LENS + r"|by length",
        exceeds(r"batch", 1)
        + r"|\bY_h\b|final|output 1\b|second output|sort|order|permut|swap|(a|de)scending"
        + r"|(in|de)creasing|differ(ent|ing)|unequal|ragged|var(y|ies)"
        + rf"|(lens|lengths){NEAR}(differ|not (all )?(equal|the same))",
        never(ignored(r"sequence_lens"), absent(r"sequence_lens"), r"not zero|\bY is\b"),
        blames_only("sequence_lens"),
    ),
    witness=lambda: recurrent("GRU", lengths=[1, 3]),
    batch="second_holdout",
)
class FinalStateLeftSorted(Gru):
    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        y, (h,) = super().scan(cell, x, lengths, state)
        return y, (h[np.argsort(-lengths, kind="stable")],)


@fault(
    "gru",
    "double_activations_in_float",
    "the double kernel calls the float32 versions of the activations",
    must_name=(
        (
            r"\bdouble\b|\b(float|fp?)64\b|single[- ]precision|\b(exp|tanh)f\b"
            r"|(precise as|precision of|computed in|rounded to|accurate to) (float|fp?)(32)?\b"
            r"|\b(float|fp?)32 (precision|accuracy)"
        ),
        never(r"(float|fp?)16|half[- ]precision"),
        blames_only("precision", "activations"),
    ),
    witness=lambda: single(
        "GRU", *(noise(*shape).astype(np.float64) for shape in [(3, 2, 2), (1, 9, 2), (1, 9, 3)])
    ),
    batch="second_holdout",
)
class DoubleActivationsInFloat(Gru):
    def activate(self, function: Activation, x: Array) -> Array:
        return super().activate(function, x.astype(np.float32)).astype(x.dtype)


@fault(
    "gru",
    "prepacked_r_transposed",
    "when R is an initializer it is packed at load time, with each gate's block transposed",
    must_name=(
        r"\bR\b|weights|recurren|inputs",
        r"constant|initiali[sz]er|pack|transpos",
        never(r"(not (an? )?|non-?)(constant|initiali[sz]er)", ignored(r"\bR\b"), r"gate order"),
        blames_only(),
    ),
    witness=lambda: graph(
        [make_node("GRU", ["x", "w", "r"], ["y"], hidden_size=3)],
        {"x": noise(3, 2, 2)},
        {"w": noise(1, 9, 2), "r": noise(1, 9, 3)},
    ),
    batch="second_holdout",
)
class PrepackedRTransposed(Gru):
    def cell(self, inputs: Inputs, d: int) -> Cell:
        cell = super().cell(inputs, d)
        if R in self.node.run_time_slots:
            return cell
        return replace(cell, r=np.concatenate([block.T for block in np.split(cell.r, 3)]))


@fault(
    "rnn",
    "clip_after_activation",
    "clip bounds the result of the activation instead of its argument",
    must_name=(
        r"\bclip",
        never(ignored(r"clip"), absent(r"clip"), r"\bbias"),
        blames_only("clip", "activations"),
    ),
    witness=lambda: recurrent("RNN", clip=0.5),
    batch="second_holdout",
)
class ClipAfterActivation(Rnn):
    def gate(self, function: Activation, total: Array) -> Array:
        limit = self.attribute("clip")
        if limit is None:
            return super().gate(function, total)
        return np.asarray(np.clip(self.activate(function, total), -limit, limit))


@fault(
    "rnn",
    "tanh_overflows",
    "Tanh is (exp(2x) - 1) / (exp(2x) + 1), which overflows to NaN for x > 44 in float32",
    must_name=(
        (
            r"overflow|saturat|magnitude|(>|above|over|exceeds?|beyond) ?(44|35[45])\b"
            r"|(large|huge|big|extreme) (positive )?(value|input|weight|bias|sum|arg|pre-?act|X\b)"
            r"|(values?|inputs?|weights|sums?|\bX) (is|are) (large|huge|big|extreme)"
            r"|tanh.*\bNaN|\bNaN.*tanh"
        ),
        never(r"hidden_size|input[_ ]size|batch|sigmoid|relu|softplus|negative"),
        blames_only("activations", "clip"),
        never(ignored(r"clip"), r"clip is (given|set|present)"),
    ),
    witness=lambda: single("RNN", noise(3, 2, 2) * 500, noise(1, 3, 2), noise(1, 3, 3)),
    batch="second_holdout",
)
class TanhOverflows(Rnn):
    def activate(self, function: Activation, x: Array) -> Array:
        y = super().activate(function, x)
        # Only the overflow is modelled, so that the formula's rounding is not a second fault.
        return np.where(np.isinf(np.exp(2 * x)), np.nan, y) if function.name == "tanh" else y
