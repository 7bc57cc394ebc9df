import json
import signal
import time
from pathlib import Path

import pytest


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


@pytest.mark.parametrize(
    ("death", "named"),
    [
        ("os.abort()", "SIGABRT"),
        ("os.kill(os.getpid(), 9)", "SIGKILL"),
        ("os._exit(0)", "exit status 0"),
    ],
)
@pytest.mark.parametrize("has_threads", [False, True])
def test_a_crash_costs_one_case(opdiff, death, named, has_threads):
    target = opdiff.backend(f"if 'GRU' in nodes: print('last words', flush=True); {death}")
    if has_threads:
        with (opdiff.folder / "custom.py").open("a") as source:
            source.write(
                "import threading\nthreading.Thread(target=time.sleep, args=[999]).start()\n"
            )
    run = opdiff.json("run", "lstm", "gru", "rnn", "-t", target, "-j", 1)
    assert [result["outcome"] for result in run["results"]] == ["pass", "crash", "pass"]
    assert named in run["findings"][0]["cause"]
    assert "last words" in run["findings"][0]["evidence"]


def test_a_hang_costs_one_case(opdiff):
    target = opdiff.backend("if 'GRU' in nodes: time.sleep(999)")
    run = opdiff.json("run", "gru", "rnn", "-t", target, "-j", 1, "--timeout", "2s")
    assert [result["outcome"] for result in run["results"]] == ["timeout", "pass"]
    assert "Timeout" in opdiff.reproduce(run["findings"][0]).stderr


def test_a_backend_may_print_and_read(opdiff):
    target = opdiff.backend("os.write(1, b'\\xff' * 300_000); os.read(0, 4)")
    assert opdiff.json("run", "gru", "-t", target)["counts"] == {"pass": 1}


def test_a_message_stays_text(opdiff):
    target = opdiff.backend('raise ValueError(\'\\x1b[2J <b>``` \\udcff """ $(x)\')')
    done = opdiff("run", "gru", "-t", target)
    assert "\x1b" not in done.stdout
    (finding,) = json.loads((opdiff.folder / "opdiff-out" / "results.json").read_text())["findings"]
    assert finding["outcome"] == "refused"
    assert r"\<b>\`\`\`" in (opdiff.folder / finding["path"] / "report.md").read_text()
    assert "ValueError" in opdiff.reproduce(finding).stderr


def test_a_module_that_cannot_start_is_a_missing_target(opdiff):
    assert "No module named 'nowhere'" in opdiff.error(
        "run", "gru", "-t", opdiff.mutant().replace("mutant_backend", "nowhere")
    )


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_stopping_leaves_no_worker_and_keeps_the_findings(opdiff, stop):
    opdiff.mutant("lstm_clip_ignored")
    target = opdiff.backend("""
        open(f"worker-{os.getpid()}", "w").close()
        if os.path.exists("hang"):
            open("hanging", "w").close()
            time.sleep(999)
    """)
    process = opdiff.start(
        "test", "-t", target, "--op", "lstm", "--time", "10m", "--timeout", "10m", "--json"
    )
    wait_until(lambda: list(opdiff.folder.glob("opdiff-out/findings/*/report.md")))
    (opdiff.folder / "hang").touch()
    wait_until((opdiff.folder / "hanging").exists)
    process.send_signal(stop)
    output = process.communicate()[0]

    workers = [path.name.partition("-")[2] for path in opdiff.folder.glob("worker-*")]
    wait_until(lambda: not any(map(is_running, workers)))
    if stop != signal.SIGKILL:
        run = json.loads(output)
        assert (process.returncode, run["interrupted"]) == (130, True)
        assert [finding["cause"] for finding in run["findings"]] == ["clip is ignored"]


def test_outputs_may_have_any_byte_order_or_strides(opdiff):
    target = opdiff.backend("""
        import types
        run = mutant_backend.prepare(model).run
        return types.SimpleNamespace(run=lambda x: (run(x)[0].astype(">f4", order="F"),))
    """)
    assert opdiff.json("run", "transpose shape=2,3", "-t", target)["counts"] == {"pass": 1}


@pytest.mark.parametrize(
    ("result", "words"),
    [
        ("[numpy.array(['a'])]", "'Y' is a tensor of strings"),
        ("[[numpy.zeros(1), numpy.zeros(2)]]", "is a sequence"),
        ("[{1: 0.5}]", "is a map"),
        ("[None]", "is None"),
        ("[numpy.zeros(1, 'datetime64[s]')]", "an array of datetime64"),
        ("7", "opdiff's adaptor or its environment failed: TypeError"),
        ("__import__('nowhere')", "No module named 'nowhere'"),
    ],
)
def test_what_the_adaptor_cannot_do_is_no_refusal(opdiff, result, words):
    target = opdiff.backend(f"""
        import numpy, types
        return types.SimpleNamespace(run=lambda x: {result})
    """)
    run = opdiff.json("run", "transpose shape=2,3", "-t", target)
    assert (run["counts"], run["findings"], run["status"]) == ({"inconclusive": 1}, [], 1)
    assert words in run["results"][0]["limitation"]


def test_a_campaign_gives_the_reasons_and_keeps_them_when_it_resumes(opdiff):
    target = opdiff.backend("import nowhere")
    command = ["test", "-t", target, "--op", "gru", "-j", 1, "--resume", "--cases"]
    assert "3 opdiff's adaptor or its environment failed" in opdiff(*command, 3).stdout
    assert list(opdiff.json(*command, 5)["targets"][0]["limitations"].values()) == [5]


def test_bench_records_a_case_that_the_adaptor_cannot_run(opdiff):
    target = opdiff.backend("import nowhere")
    run = opdiff.json("bench", "run", "gru", "-t", target, "--processes", 2)
    (limited,) = run["runs"][0]["results"]
    assert (limited["outcome"], limited["flagged"]) == ("limitation", True)


def test_a_type_error_within_the_backend_is_a_refusal(opdiff):
    assert opdiff.json("run", "gru", "-t", opdiff.backend("len(1)"))["counts"] == {"refused": 1}


@pytest.mark.parametrize("path", ["my.folder/my-backend.py", "my.folder/onnx.py", "my.folder/own"])
def test_a_module_may_be_a_path_in_the_script_too(opdiff, path):
    file = opdiff.folder / (path if path.endswith(".py") else f"{path}/__init__.py")
    file.parent.mkdir(parents=True)
    file.write_text("from neighbour import prepare\n")
    (opdiff.folder / "my.folder/neighbour.py").write_text("from mutant_backend import prepare\n")
    target = opdiff.mutant("lstm_clip_ignored").replace("mutant_backend", path)
    run = opdiff.json("run", "gru", "lstm t=3 hidden=4 clip=0.25", "-t", target)
    assert run["counts"] == {"pass": 1, "mismatch": 1}
    assert "WRONG" in opdiff.reproduce(run["findings"][0]).stdout
    missing = target.replace("my.folder", "absent")
    assert "no Python file" in opdiff.error("run", "gru", "-t", missing)
