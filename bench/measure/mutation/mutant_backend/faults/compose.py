"""Turns several faults on at once, by multiple inheritance from their override classes.

One fault can still hide another by removing its condition, as ignoring an input hides every other
mistake in the use of that input.
"""

import inspect
from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import TypeVar

from ..ops import KERNELS
from ..ops.kernel import Kernel
from ..session import Session
from .registry import FAULTS

_Base = TypeVar("_Base", Kernel, Session)


def plant(names: Sequence[str]) -> tuple[type[Session], dict[str, type[Kernel]]]:
    """The session and the kernels that have all these faults, whatever the order of the names."""
    overrides = {name: FAULTS[name].override for name in sorted(names)}
    sessions = {name: c for name, c in overrides.items() if issubclass(c, Session)}
    faulty = {name: c for name, c in overrides.items() if issubclass(c, Kernel)}
    kernels = {
        op: _compose(KERNELS[op], {n: c for n, c in faulty.items() if op in c.op_types})
        for op in sorted({op for c in faulty.values() for op in c.op_types})
    }
    return _compose(Session, sessions), KERNELS | kernels


def _compose(correct: type[_Base], overrides: Mapping[str, type[_Base]]) -> type[_Base]:
    if len(overrides) < 2:
        return next(iter(overrides.values()), correct)
    for (a, first), (b, second) in combinations(overrides.items(), 2):
        if shared := ", ".join(sorted(_replaced(first) & _replaced(second))):
            raise ValueError(f"faults {a} and {b} cannot be on together: both replace {shared}")
    # A class that replaces a method goes after those that extend it, or they would never be called.
    pending, bases = dict(overrides), []
    while pending:
        ready = [n for n, c in pending.items() if not any(_hides(c, d) for d in pending.values())]
        if not ready:
            raise ValueError(
                f"faults {', '.join(pending)} cannot be on together: "
                "each replaces a method that another extends"
            )
        bases.append(pending.pop(ready[0]))
    return type(correct.__name__, tuple(bases), {})


def _hides(first: type, second: type) -> bool:
    return first is not second and not _replaced(first).isdisjoint(vars(second))


def _replaced(override: type) -> set[str]:
    """The members that a class defines without calling the next definition through `super`."""
    return {
        name
        for name, member in vars(override).items()
        if not name.startswith("__")
        and name != "ignored"  # `IgnoresAttribute` reads it from every base.
        and not (inspect.isfunction(member) and {"super", name} <= {*member.__code__.co_names})
    }
