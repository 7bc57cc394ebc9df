from __future__ import annotations

import functools
import hashlib
import importlib
import importlib.metadata
import importlib.util
import os
import sys
from pathlib import Path
from typing import Any, Callable, Iterator

import numpy as np
import onnx


def call_backend(function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Only an exception from within this call is the backend's own."""
    return function(*arguments, **keywords)


@functools.lru_cache(maxsize=None)
def module_at(name: str) -> Any:
    """By its name for `import`, or by the path of its file or its package's folder."""
    # opdiff's Python package reaches a backend in its own process through a relay.
    if name == os.environ.get("OPDIFF_RELAYED_MODULE"):
        name = os.environ["OPDIFF_RELAY"]
    if "/" not in name and not name.endswith(".py"):
        return importlib.import_module(name)
    path = Path(name).absolute()
    file = path / "__init__.py" if path.is_dir() else path
    # A file named like a module that is already imported must not take its place.
    own_name = f"{path.stem}_backend" if path.stem in sys.modules else path.stem
    spec = importlib.util.spec_from_file_location(own_name, file)
    if not file.is_file() or not spec or not spec.loader:
        raise FileNotFoundError(f"there is no Python file {file}")
    # Like a script, it may import its neighbours.
    sys.path.insert(0, str(path.parent))
    module = sys.modules[own_name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def version_of(module: Any) -> str:
    """Its own, or that of the distribution that installed it, or a digest of its source."""
    if getattr(module, "__version__", None):
        return str(module.__version__)
    if not getattr(module, "__file__", None) or not Path(module.__file__).is_file():
        return "(no version)"
    file = Path(module.__file__).absolute()
    for folder in file.parents:
        for distribution in importlib.metadata.distributions(path=[str(folder)]):
            if f"\n{file.relative_to(folder)}," in f"\n{distribution.read_text('RECORD')}":
                return distribution.version
    sources = [file]
    if hasattr(module, "__path__"):
        sources = sorted([*file.parent.rglob("*.py"), *file.parent.rglob("*.so")])
    digest = hashlib.sha256()
    for source in filter(Path.is_file, sources):
        digest.update(source.read_bytes())
    return f"source-{digest.hexdigest()[:12]}"


def start(options: dict[str, str]) -> str:
    module = module_at(options["module"])
    if not hasattr(module, "prepare"):
        raise AttributeError(f"module {module.__name__} has no function prepare(model)")
    return version_of(module)


def load(model: bytes, outputs: list[str], options: dict[str, str]) -> Callable[..., Any]:
    device = [options["device"]] if "device" in options else []
    module = module_at(options["module"])
    prepared = call_backend(module.prepare, onnx.load_from_string(model), *device)

    def run(inputs: dict[str, np.ndarray]) -> Any:
        results = call_backend(prepared.run, list(inputs.values()))
        if results is None:
            raise NotImplementedError("run() must return a list of arrays, but returned None")
        if isinstance(results, np.ndarray):
            return [results]
        if isinstance(results, dict):
            return [results[name] for name in outputs if name in results]
        return call_backend(list, results) if isinstance(results, Iterator) else results

    return run
