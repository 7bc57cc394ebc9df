"""A crash comes with its stack, and keeps its signal and its stage whatever state it leaves."""

import subprocess

import pytest

SOURCE = """
#include <cstdlib>
#include <cstring>
#include <thread>
namespace kernels {
void store(int* at) { *at = 1; }
int recurse(int depth) { return recurse(depth + 1) + 1; }
void overrun() {
  char* block = static_cast<char*>(malloc(5000));
  memset(block, 0xff, 5100);
  free(block);
}
}
extern "C" {
void null() { kernels::store(nullptr); }
void overflow() { kernels::recurse(0); }
void heap_in_thread() { std::thread(kernels::overrun).join(); }
void smashed_stack() {
  memset(__builtin_frame_address(0), 0x41, 16);
  abort();
}
}
"""


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("kernels") / "libkernels.so"
    command = ["g++", "-w", "-shared", "-fPIC", "-xc++", "-", "-o", path]
    subprocess.run(command, input=SOURCE, text=True, check=True)
    return path


@pytest.mark.parametrize(
    ("function", "signal", "frame"),
    [
        ("null", "SIGSEGV", "libkernels.so: kernels::store(int*)+0x"),
        ("overflow", "SIGSEGV", "libkernels.so: kernels::recurse(int)+0x"),
        ("heap_in_thread", "SIGABRT", "libkernels.so: kernels::overrun()+0x"),
        ("smashed_stack", "SIGABRT", ""),
    ],
)
def test_a_crash_has_its_stack(opdiff, library, function, signal, frame):
    # PyDLL keeps the interpreter's lock during the call, as some bindings do.
    target = opdiff.backend(f"import ctypes; ctypes.PyDLL({str(library)!r}).{function}()")
    (finding,) = opdiff.json("run", "transpose shape=1", "-t", target)["findings"]
    assert (finding["evidence"].split()[0], finding["stage"]) == (signal, "load")
    assert frame in (opdiff.folder / finding["path"] / "report.md").read_text()
    assert str(library.parent) not in finding["evidence"]
    if function == "null":
        assert finding["evidence"].endswith("first:\n  custom.py, line 4 in prepare")
