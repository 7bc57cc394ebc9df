"""Transpose. Sub-byte types arrive unpacked, so every type moves alike."""

from ..dtypes import Array
from .kernel import Inputs, Kernel


class Transpose(Kernel):
    op_types = ("Transpose",)

    def run(self, inputs: Inputs) -> list[Array]:
        return [self.permute(inputs[0], self.perm(inputs[0].ndim))]

    def perm(self, rank: int) -> list[int]:
        perm = list(self.attribute("perm", reversed(range(rank))))
        if sorted(perm) != list(range(rank)):
            raise ValueError(f"perm {perm} is not a permutation of {rank} axes")
        return perm

    def permute(self, data: Array, perm: list[int]) -> Array:
        return data.transpose(perm)
