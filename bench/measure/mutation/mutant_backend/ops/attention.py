"""Attention and RotaryEmbedding."""

import math

import numpy as np

from ..dtypes import Array, widen
from .kernel import Inputs, Kernel, SingleOutput

Q, K, V, MASK, PAST_KEY, PAST_VALUE, LENGTHS = range(7)


def _split_heads(x: Array, heads: int) -> Array:
    """Gives [batch, heads, positions, head size], from that or from three axes."""
    return x if x.ndim == 4 else x.reshape(*x.shape[:2], heads, x.shape[2] // heads).swapaxes(1, 2)


def _join_heads(y: Array, rank: int) -> Array:
    batch, heads, positions, size = y.shape
    return y if rank == 4 else y.swapaxes(1, 2).reshape(batch, positions, heads * size)


class _Attention(Kernel):
    op_types = ("Attention",)

    def run(self, inputs: Inputs) -> list[Array]:
        q = _split_heads(inputs[Q], self.attribute("q_num_heads"))
        k, v = (_split_heads(inputs[slot], self.attribute("kv_num_heads")) for slot in (K, V))
        new_keys = k.shape[2]
        if inputs.get(PAST_KEY) is not None:
            k = np.concatenate([inputs[PAST_KEY], k], 2)
            v = np.concatenate([inputs[PAST_VALUE], v], 2)
        keys, values = (widen(x).repeat(q.shape[1] // x.shape[1], 1) for x in (k, v))
        scale = self.attribute("scale", 1 / math.sqrt(q.shape[3]))
        scores = self.arithmetic.batched_matmul(widen(q), keys.swapaxes(2, 3)) * scale
        cap = self.real("softcap", 0)
        capped = cap * np.tanh(scores / cap) if cap > 0 else scores
        masked = self.masked(capped, inputs, k.shape[2] - new_keys)
        weights = np.exp(masked - masked.max(3, keepdims=True))
        weights = weights / self.arithmetic.sum(weights, [3])
        wide = np.result_type(weights, values)
        y = self.arithmetic.batched_matmul(weights.astype(wide), values.astype(wide))
        shown = (scores, capped, masked, weights)[self.attribute("qk_matmul_output_mode", 0)]
        return [_join_heads(y, inputs[Q].ndim).astype(q.dtype), k, v, shown.astype(q.dtype)]

    def masked(self, scores: Array, inputs: Inputs, past_keys: int) -> Array:
        key, bias = np.arange(scores.shape[3]), np.zeros(scores.shape, scores.dtype)
        if (mask := inputs.get(MASK)) is not None:
            width = mask.shape[-1] if self.node.opset >= 24 or mask.shape[-1] > 1 else len(key)
            bias[..., :width] = np.where(mask, 0, -np.inf) if mask.dtype == bool else widen(mask)
            bias[..., width:] = -np.inf
        if self.attribute("is_causal", 0):
            bias[:, :, key > past_keys + np.arange(scores.shape[2])[:, None]] = -np.inf
        if (lengths := inputs.get(LENGTHS)) is not None:
            np.copyto(bias, -np.inf, where=key >= lengths.reshape(-1, 1, 1, 1))
        return np.asarray(scores + bias)


class _RotaryEmbedding(SingleOutput):
    op_types = ("RotaryEmbedding",)

    def compute(self, inputs: Inputs) -> Array:
        x, positions = _split_heads(widen(inputs[0]), self.attribute("num_heads")), inputs.get(3)
        half = (self.attribute("rotary_embedding_dim", 0) or x.shape[3]) // 2
        cos, sin = (
            widen(cache if positions is None else cache[positions])[:, None, :, :half]
            for cache in (inputs[1], inputs[2])
        )
        places = np.arange(2 * half)
        is_interleaved = self.attribute("interleaved", 0)
        real, imaginary = places.reshape(half, 2).T if is_interleaved else places.reshape(2, half)
        y = x.copy()
        y[..., real] = self.arithmetic.multiply_add(x[..., real], cos, -x[..., imaginary] * sin)
        y[..., imaginary] = self.arithmetic.multiply_add(x[..., real], sin, x[..., imaginary] * cos)
        return _join_heads(y, inputs[0].ndim)


KERNELS = (_Attention, _RotaryEmbedding)
