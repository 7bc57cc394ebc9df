"""The planted faults, by name.

To add one, subclass a kernel (or `Session`, for a fault that spans nodes or calls) in any module of
this package and decorate it with `registry.fault`. New modules are found without being listed.
For a fault in a fusion, subclass a rewrite and decorate it with `registry.rewriting` first.
"""

import importlib
import pkgutil

from .registry import FAULTS, Fault

__all__ = ["FAULTS", "Fault"]

for _module in pkgutil.iter_modules(__path__):
    importlib.import_module(f"{__name__}.{_module.name}")
