"""Each way to install opdiff, with its sources gone. `ci/package.sh --test` runs these."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
CONSUMER = """
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
include(FetchContent)
FetchContent_Declare(opdiff GIT_REPOSITORY {url} GIT_TAG {commit})
FetchContent_MakeAvailable(opdiff)
add_executable(consumer main.cc)
target_link_libraries(consumer PRIVATE opdiff::testing)
"""
MAIN = """
#include <opdiff/testing.h>
int main() {
  const auto kernel = [](opdiff::Operation& op) { op.outputs = opdiff::reference(op); };
  return opdiff::test_kernel("GRU", kernel, {.cases = 50}) ? 0 : 1;
}
"""


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done


@pytest.fixture
def clone(tmp_path):
    run("git", "clone", "--quiet", ROOT, tmp_path / "clone")
    return tmp_path / "clone"


@pytest.fixture
def pip(tmp_path):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv" / "bin" / "pip"


def runs_onnxruntime(program, folder):
    """Returns the version that it tested. Nothing is installed at the start."""
    command = [program, "test", "-t", "onnxruntime", "--cases", 200, "--fail-on", "none", "--json"]
    done = run(*command, cwd=folder, env={**os.environ, "XDG_CACHE_HOME": str(folder / "cache")})
    report = json.loads(done.stdout)
    assert report["counts"]["pass"] > 100
    assert run(program, "--version").stdout.startswith("opdiff ")
    run(program, "golden", "verify")
    return report["targets"][0]["backend_version"]


def works_from_python(pip):
    """The README's example and the pytest plugin, in the environment of this pip."""
    run(pip, "install", "onnx==1.22.0", "pytest")
    assert list(pip.parents[1].rglob("opdiff/py.typed"))
    tests = [ROOT / "harness/python" / f"{name}_test.py" for name in ("examples", "pytest_plugin")]
    environment = {**os.environ, "OPDIFF_INSTALLED_PYTHON": str(pip.with_name("python"))}
    run(sys.executable, "-m", "pytest", *tests, cwd=ROOT, env=environment)


def test_the_wheel_needs_no_system_package_and_tests_what_is_beside_it(tmp_path, pip):
    run(pip, "install", *ROOT.glob("dist/*.whl"))
    (binary,) = (tmp_path / "venv").rglob("opdiff/bin/opdiff")
    outside = {
        line.split(".so")[0].strip()
        for line in run("ldd", binary).stdout.splitlines()
        if "=>" in line and str(tmp_path) not in line
    }
    assert outside <= {"libc", "libm", "libgcc_s", "libstdc++", "libz"}
    assert runs_onnxruntime(pip.with_name("opdiff"), tmp_path) == "1.32.0"
    works_from_python(pip)
    run(pip, "install", "onnxruntime==1.29.0")
    assert runs_onnxruntime(pip.with_name("opdiff"), tmp_path) == "1.29.0"


def test_the_debian_package(tmp_path):
    (package,) = ROOT.glob("dist/*.deb")
    assert "libmpfr6" in run("dpkg-deb", "--field", package, "Depends").stdout
    run("apt-get", "install", "--simulate", package)
    run("dpkg-deb", "--extract", package, tmp_path / "root")
    assert runs_onnxruntime(tmp_path / "root" / "usr" / "bin" / "opdiff", tmp_path) == "1.32.0"


def test_cmake_install(tmp_path, clone):
    run("cmake", "-S", clone, "-B", clone / "build", "-GNinja")
    run("cmake", "--build", clone / "build", "-j", os.cpu_count())
    run("cmake", "--install", clone / "build", "--prefix", tmp_path / "prefix")
    shutil.rmtree(clone)
    assert runs_onnxruntime(tmp_path / "prefix" / "bin" / "opdiff", tmp_path) == "1.32.0"


def test_pip_from_git(tmp_path, clone, pip):
    run(pip, "install", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    assert runs_onnxruntime(pip.with_name("opdiff"), tmp_path) == "1.32.0"
    works_from_python(pip)


def test_fetch_content(tmp_path, clone):
    commit = run("git", "-C", clone, "rev-parse", "HEAD").stdout.strip()
    (tmp_path / "CMakeLists.txt").write_text(CONSUMER.format(url=clone.as_uri(), commit=commit))
    (tmp_path / "main.cc").write_text(MAIN)
    run("cmake", "-S", tmp_path, "-B", tmp_path / "build", "-GNinja")
    shutil.rmtree(clone)
    run("cmake", "--build", tmp_path / "build", "-j", os.cpu_count(), "--target", "consumer")
    run(tmp_path / "build" / "consumer")
