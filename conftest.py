"""Fixtures that run the built program, as a user does."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parent


class Opdiff:
    program = os.environ.get("OPDIFF", str(ROOT / "build" / "opdiff"))
    onnxruntime = f"onnxruntime:python={sys.executable}"

    def __init__(self, folder):
        self.folder = folder
        path = os.pathsep.join([str(folder), str(ROOT / "bench" / "measure" / "mutation")])
        self.environment = {**os.environ, "PYTHONPATH": path}

    def start(self, *arguments, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = [self.program, *map(str, arguments)]
        return subprocess.Popen(
            command, cwd=self.folder, env=self.environment, text=True, **options
        )

    def __call__(self, *arguments):
        process = self.start(*arguments)
        output, log = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, output, log)

    def json(self, *arguments):
        done = self(*arguments, "--json")
        assert done.returncode in (0, 1), done.stderr
        return {**json.loads(done.stdout), "status": done.returncode}

    def error(self, *arguments):
        done = self(*arguments)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        return done.stderr

    def mutant(self, fault="", arithmetic="blas"):
        self.environment.update(MUTANT_FAULT=fault, MUTANT_ARITHMETIC=arithmetic)
        return f"onnx-backend:module=mutant_backend,python={sys.executable}"

    def backend(self, before_load):
        """A correct backend that first runs these statements, with the model's `node` types."""
        source = "import os, time, mutant_backend\ndef prepare(model):\n"
        source += "    nodes = [node.op_type for node in model.graph.node]\n"
        source += textwrap.indent(textwrap.dedent(before_load), "    ")
        source += "\n    return mutant_backend.prepare(model)\n"
        (self.folder / "custom.py").write_text(source)
        # Python would take the bytecode of an earlier backend of the same size and second.
        shutil.rmtree(self.folder / "__pycache__", ignore_errors=True)
        return f"onnx-backend:module=custom,python={sys.executable}"

    def configure(self, **targets):
        def toml(value):
            if not isinstance(value, dict):
                return json.dumps(value)
            return "{" + ", ".join(f"{toml(k)} = {toml(v)}" for k, v in value.items()) + "}"

        (self.folder / "opdiff.toml").write_text(f"targets = {toml(targets)}\n")

    def wait_until(self, condition):
        deadline = time.monotonic() + 120
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.05)

    def found_in(self, finding, secrets):
        """Those of the secrets that are in the finding's folder, in a file or in a name."""
        files = [path for path in (self.folder / finding["path"]).rglob("*") if path.is_file()]
        assert files
        whole = b"".join(bytes(path.relative_to(self.folder)) + path.read_bytes() for path in files)
        return [secret for secret in secrets if secret in whole]

    def stored_checks(self):
        """What the last `check` stored for each of its targets."""
        return json.loads((self.folder / "opdiff-out/check-private.json").read_text())["checks"]

    def reproduce(self, finding, python=sys.executable):
        script = self.folder / finding["path"] / "reproduce.py"
        return subprocess.run(
            [python, script], env=self.environment, capture_output=True, text=True
        )


@pytest.fixture
def opdiff(tmp_path):
    return Opdiff(tmp_path)


@pytest.fixture
def open_page(opdiff):
    """Opens a file in headless Chromium. The test fails if a script does, or fetches anything."""
    from playwright.sync_api import sync_playwright

    opened, events = [], []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path="/usr/bin/chromium")

        def open_file(name):
            page = browser.new_context(offline=True, color_scheme="dark").new_page()
            page.on("pageerror", lambda error: events.append(error))
            page.on("request", lambda request: events.append(request.url))
            opened.append((opdiff.folder / name).as_uri())
            page.goto(opened[-1])
            return page

        yield open_file
    assert events == opened


@pytest.fixture
def real_models():
    folder = Path(os.environ.get("OPDIFF_MODELS", ROOT.parent / "shared" / "models"))
    if not folder.is_dir():
        pytest.skip("the folder of real models is absent; OPDIFF_MODELS names one")
    return folder
