"""Tests whether inference backends compute ONNX and TFLite operators correctly.

Each function runs the program that comes with this package. The modules load on first use, since
the command and pytest import this one at every start.
"""

from __future__ import annotations

import importlib
import os
import signal
import sys
from typing import TYPE_CHECKING, NoReturn

if TYPE_CHECKING:
    from . import backend as backend
    from ._commands import check as check
    from ._commands import evaluate as evaluate
    from ._commands import fix as fix
    from ._commands import golden as golden
    from ._commands import run as run
    from ._commands import test as test
    from ._frameworks import check_export as check_export
    from ._program import Error as Error
    from ._results import CaseResult as CaseResult
    from ._results import CheckResult as CheckResult
    from ._results import Coverage as Coverage
    from ._results import Finding as Finding
    from ._results import FixResult as FixResult
    from ._results import RunResult as RunResult
    from ._suite import Suite as Suite

_NAMES_BY_MODULE = {
    "_commands": "check evaluate fix golden run test",
    "_frameworks": "check_export",
    "_program": "Error",
    "_results": "CaseResult CheckResult Coverage Finding FixResult RunResult",
    "_suite": "Suite",
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names.split()}

if not TYPE_CHECKING:  # or a type checker would accept any name
    __all__ = sorted(_MODULE_OF)

    def __getattr__(name: str) -> object:
        if name == "backend":
            return importlib.import_module(".backend", __name__)
        if name not in _MODULE_OF:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f".{_MODULE_OF[name]}", __name__), name)

    def __dir__() -> list[str]:
        return [*__all__, "backend"]


def _program_path() -> str:
    """The wheel's program. In a checkout it is $OPDIFF, or else the one in build/."""
    folder = os.path.dirname(os.path.abspath(__file__))
    if os.path.isdir(os.path.join(folder, "bin")):
        return os.path.join(folder, "bin", "opdiff")
    return os.environ.get("OPDIFF", os.path.normpath(f"{folder}/../../../build/opdiff"))


def main() -> NoReturn:
    """The opdiff command, for the backends that are installed beside it."""
    os.environ.setdefault("OPDIFF_PYTHON", sys.executable)
    # Python ignores it, and the program would inherit that.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execv(_program_path(), ["opdiff", *sys.argv[1:]])
