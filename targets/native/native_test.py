import subprocess
from pathlib import Path

import pytest

HERE = Path(__file__).parent
CASES = ["transpose shape=2,3,4 perm=2,0,1 calls=2", "transpose shape=0,2 type=int8", "gru"]


def outcomes(run):
    return [each["outcome"] for each in run["results"]]


def test_the_example_worker_is_judged_timed_and_replayed(opdiff):
    target = f"native:program={Path(opdiff.program).with_name('example_worker')}"
    run = opdiff.json("run", *CASES, "-t", target)
    assert outcomes(run) == ["pass", "pass", "refused"]
    assert "one Transpose alone" in opdiff.reproduce(run["findings"][0]).stderr
    timed = opdiff.json("bench", "run", CASES[0], "-t", target, "--processes", 2)
    assert timed["runs"][0]["results"][0]["median"] > 0


@pytest.mark.vendor
def test_an_aarch64_worker_answers_under_qemu_here_and_over_ssh(opdiff, board):
    compiler = ["aarch64-linux-gnu-g++", "-std=c++17", "-static", "-I", HERE / "include"]
    subprocess.run([*compiler, HERE / "example/main.cc", "-o", opdiff.folder / "arm"], check=True)
    worker = {"target": "native:program=./arm", "launcher": ["qemu-aarch64"]}
    opdiff.configure(here=worker, there={**worker, **board.settings, "copy": ["arm"]})
    for target in "here", "there":
        assert outcomes(opdiff.json("run", *CASES, "-t", target)) == ["pass", "pass", "refused"]
