"""RNN, GRU and LSTM. S = steps, N = batch, I = input size, H = hidden size, G = gates."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from ..dtypes import Array, DType, widen
from .activations import Activation, read_activations
from .kernel import Inputs, Kernel

X, W, R, B, SEQUENCE_LENS, INITIAL_H, INITIAL_C, P = range(8)

_REVERSED = {
    "forward": (False,),
    "foward": (False,),  # GRU-1 spells its default this way.
    "reverse": (True,),
    "bidirectional": (False, True),
}

State = tuple[Array, ...]  # (h,) or (h, c), each [N, H].


@dataclass(frozen=True)
class Cell:
    """The parameters of one direction, widened."""

    w: Array  # [G·H, I]
    r: Array  # [G·H, H]
    w_bias: Array  # [G·H]
    r_bias: Array  # [G·H]
    peepholes: Array | None  # [3, H], in the order i, o, f.
    activations: tuple[Activation, ...]
    reverse: bool
    storage: DType


class Recurrent(Kernel):
    gate_count: ClassVar[int]
    default_activations: ClassVar[tuple[str, ...]]
    state_slots: ClassVar[tuple[int, ...]] = (INITIAL_H,)

    def run(self, inputs: Inputs) -> list[Array]:
        batch_first = self.attribute("layout", 0)
        x = widen(inputs[X].swapaxes(0, 1) if batch_first else inputs[X])
        lengths = self.lengths(inputs, *x.shape[:2])
        sequences, states = [], []
        for d in range(len(self.directions())):
            cell = self.cell(inputs, d)
            sequence, state = self.scan(cell, x, lengths, self.initial_state(inputs, d, x))
            sequences.append(sequence)
            states.append(state)
        y = np.stack(sequences, axis=1)
        finals = [np.stack(parts) for parts in zip(*states, strict=True)]
        if batch_first:
            y, finals = y.transpose(2, 0, 1, 3), [final.swapaxes(0, 1) for final in finals]
        return [output.astype(inputs[X].dtype, copy=False) for output in (y, *finals)]

    def directions(self) -> tuple[bool, ...]:
        """Whether each direction runs in reverse."""
        direction = self.attribute("direction", "forward")
        if direction not in _REVERSED:
            raise ValueError(f"unknown direction {direction!r}")
        return _REVERSED[direction]

    def lengths(self, inputs: Inputs, steps: int, batch: int) -> Array:
        lengths = inputs.get(SEQUENCE_LENS)
        if lengths is None:
            return np.full(batch, steps)
        if lengths.shape != (batch,) or np.any((lengths < 0) | (lengths > steps)):
            raise ValueError(f"sequence_lens {lengths} does not fit {steps} steps, batch {batch}")
        return lengths

    def activations(self, d: int) -> tuple[Activation, ...]:
        count = len(self.default_activations)
        functions = read_activations(
            self.attribute("activations") or self.default_activations * 2,
            self.attribute("activation_alpha", ()),
            self.attribute("activation_beta", ()),
        )
        if len(functions) < (d + 1) * count:
            raise ValueError(f"{len(functions)} activations, but each direction needs {count}")
        return tuple(functions[d * count : (d + 1) * count])

    def cell(self, inputs: Inputs, d: int) -> Cell:
        w, r = widen(inputs[W][d]), widen(inputs[R][d])
        hidden = self.attribute("hidden_size", r.shape[1])
        if r.shape != (self.gate_count * hidden, hidden):
            raise ValueError(f"R has shape {inputs[R].shape}, but hidden_size is {hidden}")
        b, p = inputs.get(B), inputs.get(P)
        w_bias, r_bias = np.zeros((2, len(r)), r.dtype) if b is None else widen(b[d]).reshape(2, -1)
        peepholes = None if p is None else widen(p[d]).reshape(3, hidden)
        reverse = self.directions()[d]
        return Cell(w, r, w_bias, r_bias, peepholes, self.activations(d), reverse, inputs[X].dtype)

    def initial_state(self, inputs: Inputs, d: int, x: Array) -> State:
        zeros = np.zeros((x.shape[1], inputs[R].shape[2]), x.dtype)
        axis = 1 if self.attribute("layout", 0) else 0
        given = map(inputs.get, self.state_slots)
        return tuple(zeros if part is None else widen(part.take(d, axis)) for part in given)

    def scan(self, cell: Cell, x: Array, lengths: Array, state: State) -> tuple[Array, State]:
        """Runs one direction, giving Y as [S, N, H] and the final state."""
        projected = self.project(cell, x)
        y = np.zeros((len(x), *state[0].shape), x.dtype)
        for t in reversed(range(len(x))) if cell.reverse else range(len(x)):
            new = self.carry(cell, self.step(cell, projected[t], state))
            # A row's state is frozen over its padding, so reverse starts at its last valid step.
            valid = (t < lengths)[:, None]
            state = tuple(np.where(valid, a, b) for a, b in zip(new, state, strict=True))
            y[t] = np.where(valid, state[0], 0)
        return y, tuple(np.where((lengths > 0)[:, None], part, 0) for part in state)

    def project(self, cell: Cell, x: Array) -> Array:
        """W·x + Wb for all steps at once, as [S, N, G·H]."""
        steps, batch, width = x.shape
        product = self.arithmetic.matmul(x.reshape(steps * batch, width), cell.w.T)
        return np.asarray(product + cell.w_bias).reshape(steps, batch, len(cell.w))

    def recur(self, h: Array, r: Array, bias: Array) -> Array:
        """R·h + Rb, for some or all of the gates."""
        return np.asarray(self.arithmetic.matmul(h, r.T) + bias)

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        raise NotImplementedError

    def carry(self, cell: Cell, state: State) -> State:
        """The state as it is stored between steps: rounded to the tensor's type."""
        return tuple(widen(part.astype(cell.storage, copy=False)) for part in state)

    def gate(self, function: Activation, total: Array) -> Array:
        return self.activate(function, self.clip(total))

    def clip(self, total: Array) -> Array:
        limit = self.attribute("clip")
        if limit is not None and not limit > 0:
            raise ValueError(f"clip must be positive, got {limit}")
        return total if limit is None else np.clip(total, -limit, limit)

    def activate(self, function: Activation, x: Array) -> Array:
        return function.apply(self.arithmetic, x)


class Rnn(Recurrent):
    op_types = ("RNN",)
    gate_count = 1
    default_activations = ("Tanh",)

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        total = projected + self.recur(state[0], cell.r, cell.r_bias)
        return (self.gate(cell.activations[0], total),)


class Gru(Recurrent):
    op_types = ("GRU",)
    gate_count = 3
    default_activations = ("Sigmoid", "Tanh")

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        (h,) = state
        f, g = cell.activations
        hidden = h.shape[1]
        zr, n = slice(2 * hidden), slice(2 * hidden, None)
        gates = self.gate(f, projected[:, zr] + self.recur(h, cell.r[zr], cell.r_bias[zr]))
        update, reset = gates[:, :hidden], gates[:, hidden:]
        total = self.candidate_sum(projected[:, n], reset, h, cell.r[n], cell.r_bias[n])
        return (self.blend(update, self.gate(g, total), h),)

    def candidate_sum(
        self, projected: Array, reset: Array, h: Array, r: Array, bias: Array
    ) -> Array:
        if self.attribute("linear_before_reset", 0):
            return self.arithmetic.multiply_add(reset, self.recur(h, r, bias), projected)
        return np.asarray(projected + self.recur(reset * h, r, bias))

    def blend(self, update: Array, candidate: Array, h: Array) -> Array:
        return self.arithmetic.multiply_add(update, h, (1 - update) * candidate)


class Lstm(Recurrent):
    op_types = ("LSTM",)
    gate_count = 4
    default_activations = ("Sigmoid", "Tanh", "Tanh")
    state_slots = (INITIAL_H, INITIAL_C)

    def step(self, cell: Cell, projected: Array, state: State) -> State:
        h, c = state
        f, g, _ = cell.activations
        totals = projected + self.recur(h, cell.r, cell.r_bias)
        u_i, u_o, u_f, u_c = totals.reshape(len(h), 4, h.shape[1]).swapaxes(0, 1)
        admit = self.activate(f, self.gate_input(cell, 0, u_i, c))
        forget = self.forget_gate(cell, u_f, admit, c)
        candidate = self.activate(g, self.gate_input(cell, 3, u_c, c))
        new_c = self.arithmetic.multiply_add(forget, c, admit * candidate)
        return self.emit(cell, self.output_gate(cell, u_o, c, new_c), new_c), new_c

    def gate_input(self, cell: Cell, index: int, total: Array, c: Array) -> Array:
        """The argument of a gate's activation. `index` counts in the order i, o, f, c."""
        return self.clip(self.peep(cell, index, total, c))

    def peep(self, cell: Cell, index: int, total: Array, c: Array) -> Array:
        if cell.peepholes is None or index == 3:
            return total
        return self.arithmetic.multiply_add(cell.peepholes[index], c, total)

    def forget_gate(self, cell: Cell, total: Array, admit: Array, c: Array) -> Array:
        if self.attribute("input_forget", 0):
            return np.asarray(1 - admit)
        return self.activate(cell.activations[0], self.gate_input(cell, 2, total, c))

    def output_gate(self, cell: Cell, total: Array, old_c: Array, new_c: Array) -> Array:
        return self.activate(cell.activations[0], self.gate_input(cell, 1, total, new_c))

    def emit(self, cell: Cell, output: Array, c: Array) -> Array:
        # `clip` reaches the gate sums only, never the cell state.
        return np.asarray(output * self.activate(cell.activations[2], c))
