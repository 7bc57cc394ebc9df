import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import mutant_backend
import opdiff

CASE = "transpose shape=2,3 perm=1,0"


def backend_with(run):
    return SimpleNamespace(prepare=lambda model: SimpleNamespace(run=run))


def test_a_closure_runs_on_the_callers_thread(temporary):
    threads = []

    def prepare(model):
        threads.append((os.getpid(), threading.get_ident()))
        return mutant_backend.prepare(model)

    result = opdiff.test(SimpleNamespace(prepare=prepare), ops=["transpose"], cases=40, seed=1)
    assert result.passed and result and result.findings == [] and result.counts["pass"] == 40
    assert len(threads) >= 40 and set(threads) == {(os.getpid(), threading.get_ident())}
    assert str(result).endswith("Passed.") and not list(temporary.iterdir())


def test_a_module_is_not_imported_again_but_its_reproducer_does_that(monkeypatch, python):
    # Only this process has the fault.
    planted = mutant_backend.plant(["lstm_input_forget_ignored"])
    monkeypatch.setattr(mutant_backend, "plant", lambda faults: planted)
    result = opdiff.run("lstm t=2 hidden=1 input_forget=1", mutant_backend)
    (finding,) = result.findings
    assert not result.passed and result.cases[0].finding is finding
    assert (finding.outcome, finding.cause) == ("mismatch", "input_forget is ignored")
    script = python(finding.path / "reproduce.py", MUTANT_FAULT="lstm_input_forget_ignored")
    assert "WRONG" in script.communicate()[0]


class FallbackError(Exception):
    pass


@pytest.mark.parametrize(
    ("error", "outcome"),
    [(ValueError, "refused"), (FallbackError, "fallback"), (ImportError, "inconclusive")],
)
def test_an_exception_means_what_it_does_in_a_worker(error, outcome):
    def run(inputs):
        raise error("not today")

    result = opdiff.run(CASE, backend_with(run))
    assert [case.outcome for case in result.cases] == [outcome] and "not today" in str(result)


def test_results_of_a_local_class_from_another_thread():
    class Tensor:
        def __init__(self, array):
            self.__array__ = lambda *_, **__: array

    backend = backend_with(lambda inputs: (Tensor(x.T) for x in inputs))
    assert ThreadPoolExecutor().submit(opdiff.run, CASE, backend).result().counts == {"pass": 1}


def test_a_hang_is_a_finding():
    def prepare(model):
        if not hung:
            hung.append(True)
            time.sleep(600)
        return mutant_backend.prepare(model)

    hung = []
    result = opdiff.run([CASE, "transpose shape=4"], SimpleNamespace(prepare=prepare), timeout=1)
    assert [case.outcome for case in result.cases] == ["timeout", "pass"]
    assert signal.getsignal(signal.SIGIO) == signal.SIG_DFL


def test_bad_targets_and_options_are_named():
    with pytest.raises(TypeError, match="prepare"):
        opdiff.test(np)
    with pytest.raises(opdiff.Error, match="nothing"):
        opdiff.test("nothing")
    with pytest.raises(opdiff.Error, match="--cases must be at least 1"):
        opdiff.test(mutant_backend, cases=0)
    with pytest.raises(opdiff.Error, match="one call at a time"):
        opdiff.test(mutant_backend, jobs=2)


def descendants(pid):
    files = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for file in files for child in file.read_text().split()]
    return children + [each for child in children for each in descendants(child)]


def is_alive(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("target", "ending"),
    [("slow", signal.SIGINT), ("'onnx-backend:module=slow.py'", signal.SIGINT), ("slow", 9)],
)
def test_ctrl_c_and_kill_leave_no_process(python, opdiff_command, target, ending):
    Path("slow.py").write_text("import time\ndef prepare(m): open('began', 'w'); time.sleep(600)")
    caller = python(
        "-c",
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"import opdiff, slow; opdiff.test({target}, timeout=600, time=600, jobs=1)",
    )
    opdiff_command.wait_until(Path("began").exists)
    started = descendants(caller.pid)
    assert len(started) >= 2
    caller.send_signal(ending)
    assert ("KeyboardInterrupt" in caller.communicate(timeout=30)[0]) == (ending == signal.SIGINT)
    opdiff_command.wait_until(lambda: not any(map(is_alive, started)))
