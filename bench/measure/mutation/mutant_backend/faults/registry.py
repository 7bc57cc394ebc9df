"""What is recorded about a fault, and the decorator that records it."""

import os
import re
import resource
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, Literal, NoReturn, TypeVar, get_args

from ..ops.kernel import Kernel
from ..rewrites.rewrite import Rewrite
from ..session import Session
from .witness import Witness

# The families that a campaign draws only if `--op` names them.
Family = Literal[
    "conv",
    "conv_transpose",
    "pool",
    "norm",
    "softmax",
    "matmul",
    "reduce",
    "pad",
    "gather",
    "activation",
    "elementwise",
    "quantize",
    "fusion",
]
Op = Literal["lstm", "gru", "rnn", "slice", "transpose", "resize", "graph"] | Family
Batch = Literal["tuning", "holdout", "second_holdout", "operators", "operators_holdout"]
Effect = Literal["differs", "raises", "aborts"]
Override = type[Kernel] | type[Session]
_Class = TypeVar("_Class", bound=Override)


@dataclass(frozen=True)
class Fault:
    op: Op
    description: str
    batch: Batch
    must_name: tuple[str, ...]  # Case-insensitive patterns; a right cause matches them all.
    override: Override  # Used in place of the correct class.
    witness: Callable[[], Witness]  # A model whose output the fault changes.
    effect: Effect  # What happens on the witness.

    def campaign_flags(self) -> list[str]:
        """What `opdiff test` needs in order to draw the fault's operators."""
        return ["--op", self.op] if self.op in get_args(Family) else []

    def is_named_by(self, cause: str) -> bool:
        return all(re.search(pattern, cause, re.IGNORECASE) for pattern in self.must_name)


FAULTS: dict[str, Fault] = {}


def fault(
    op: Op,
    name: str,
    description: str,
    *,
    must_name: tuple[str, ...],
    witness: Callable[[], Witness],
    batch: Batch = "tuning",
    effect: Effect = "differs",
) -> Callable[[_Class], _Class]:
    """Registers the decorated class as the fault `<op>_<name>`."""

    def register(override: _Class) -> _Class:
        key = f"{op}_{name}"
        if key in FAULTS:
            raise ValueError(f"fault {key} is defined twice")
        FAULTS[key] = Fault(op, description, batch, must_name, override, witness, effect)
        return override

    return register


def rewriting(rewrite: type[Rewrite]) -> type[Session]:
    """Turns a faulty rewrite into the session that applies it."""

    class Rewriting(Session):
        def rewrites(self) -> tuple[Rewrite, ...]:
            return rewrite(), *super().rewrites()

    return Rewriting


def abort() -> NoReturn:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A benchmark aborts many times.
    os.abort()


class IgnoresAttribute(Kernel):
    """Goes before a kernel in the list of bases, and hides the attribute `ignored` from it."""

    ignored: ClassVar[str]

    def attribute(self, name: str, default: Any = None) -> Any:
        # Every base is asked, since several such faults can be on at once.
        if any(vars(base).get("ignored") == name for base in type(self).__mro__):
            return default
        return super().attribute(name, default)
