"""What `cmake --install` gives, used as a new project uses it."""

import os
import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parent / "example"


def run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def prefix(opdiff):
    run("cmake", "--install", Path(opdiff.program).parent, "--prefix", opdiff.folder / "first")
    # Nothing in it may depend on where it was installed.
    return (opdiff.folder / "first").rename(opdiff.folder / "prefix")


def test_only_the_public_interface_is_installed(prefix):
    headers = {path.stem for path in prefix.rglob("*.h")}
    assert headers == {
        "reference_ops",
        "testing",
        "worker",
        "worker_server",
        "worker_stack",
        "worker_wire",
    }
    symbols = run("nm", "-DC", "--defined-only", *prefix.rglob("libopdiff_*.so"))
    own = {
        line.split("opdiff::")[1].split("(")[0] for line in symbols.splitlines() if " T " in line
    }
    assert own == {"reference", "test_kernel", "fuzz_kernel"}


def test_the_installed_program_has_its_own_catalogue(prefix):
    program = prefix / "bin" / "opdiff"
    assert "built-in catalogue" in run(program, "golden", "verify", "--only", "*-model-*")
    refused = subprocess.run([program, "golden", "regen"], capture_output=True, text=True)
    assert refused.returncode == 2 and "--dir" in refused.stderr


def test_the_example_builds_with_find_package_and_libfuzzer_finds_its_fault(opdiff, prefix):
    build = opdiff.folder / "example"
    run(
        "cmake",
        "-S",
        EXAMPLE,
        "-B",
        build,
        "-GNinja",
        f"-DCMAKE_PREFIX_PATH={prefix}",
        "-DCMAKE_CXX_COMPILER=clang++",
    )
    run("ninja", "-C", build)
    run(build / "onednn_test", "--gtest_filter=*Named", env={**os.environ, "OMP_NUM_THREADS": "1"})
    command = [
        build / "transpose_fuzzer",
        "-seed=1",
        "-runs=2000000",
        "-max_len=16",
        "-len_control=0",
    ]
    fuzzed = subprocess.run(command, cwd=opdiff.folder, capture_output=True, text=True)
    assert "case: transpose shape=1,97" in fuzzed.stderr, fuzzed.stderr[-2000:]


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("go", ["golden"]),
        ("golden re", ["regen"]),
        ("golden verify -t litert --on", ["--only"]),
        ("test -t tfl", ["tflite-runtime", "tflm"]),
    ],
)
def test_bash_completes(prefix, typed, offered):
    script = f"""source {prefix}/share/bash-completion/completions/opdiff
        COMP_WORDS=(opdiff {typed}); COMP_CWORD={len(typed.split())}
        _opdiff; echo "${{COMPREPLY[@]}}"
    """
    path = f"{prefix / 'bin'}:{os.environ['PATH']}"
    assert run("bash", "-c", script, env={"PATH": path}).split() == offered
