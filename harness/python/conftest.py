"""Fixtures for the Python package, which these tests import from this folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import onnx.parser
import pytest

FOLDER = Path(__file__).parent
# An interpreter in which opdiff is installed, to test in place of this folder's package.
INSTALLED = os.environ.get("OPDIFF_INSTALLED_PYTHON")


@pytest.fixture(autouse=True)
def temporary(tmp_path, monkeypatch):
    """Where the package puts its temporary files. Its name is too long for a socket's path."""
    folder = tmp_path / ("t" * 110)
    folder.mkdir()
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("TMPDIR", str(folder))
    monkeypatch.setattr(tempfile, "tempdir", None)
    return folder


@pytest.fixture
def parse():
    head = '<ir_version: 10, opset_import: ["" : 21, "com.microsoft" : 1]>\n'
    return lambda text: onnx.parser.parse_model(head + text)


@pytest.fixture
def python():
    """Starts another interpreter, which finds the package and the backend with planted faults."""

    def start(*arguments, **environment):
        folders = [FOLDER.parents[1] / "bench/measure/mutation", *([] if INSTALLED else [FOLDER])]
        path = os.pathsep.join(map(str, folders))
        return subprocess.Popen(
            [INSTALLED or sys.executable, *arguments],
            env={**os.environ, "PYTHONPATH": path, **environment},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    return start


@pytest.fixture
def run_pytest(python):
    """Gives pytest's output. An installed package must register its plugin by itself."""

    def run(*arguments, **environment):
        if not INSTALLED:
            arguments = ("-p", "opdiff.pytest_plugin", *arguments)
            environment["PYTEST_DISABLE_PLUGIN_AUTOLOAD"] = "1"
        return python("-m", "pytest", "-q", "-ra", *arguments, **environment).communicate()[0]

    return run


@pytest.fixture
def opdiff_command(opdiff):
    """The program, under a name that does not hide the package."""
    return opdiff
