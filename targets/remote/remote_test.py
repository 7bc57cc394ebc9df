"""Boards, through a real sshd on loopback."""

import json
import sqlite3
import sys
from pathlib import Path

import pytest

RESIZE = "tfl.resize_nearest shape=1,3,3,2 size=5,5 half_pixel_centers=1"


def with_delegate(opdiff, board, python=None, **options):
    python = python or opdiff.json("targets", "install", "tflite-runtime")["python"]
    opdiff.configure(
        imx={
            "target": f"tflite-runtime:python={python},delegate=./libtest_delegate.so",
            "options": {f"delegate.{key}": value for key, value in options.items()},
            "copy": [str(Path(opdiff.program).with_name("libtest_delegate.so"))],
            **board.settings,
        }
    )


def with_backend(opdiff, board, before_load):
    target = opdiff.backend(before_load)
    environment = {"PYTHONPATH": opdiff.environment["PYTHONPATH"]}
    opdiff.configure(imx={"target": target, "environment": environment, **board.settings})


@pytest.mark.vendor
def test_a_campaign_survives_its_connection_being_killed(opdiff, board):
    with_delegate(opdiff, board, wrong="nearest")
    campaign = opdiff.start("test", "-t", "imx", "--op", "resize", "--cases", 3000, "--json")
    opdiff.wait_until(lambda: any(opdiff.folder.glob("opdiff-out/findings/*")))
    board.cut_connections()
    output, log = campaign.communicate()
    run = json.loads(output)
    assert "The connection to imx is lost" in log
    assert (run["cases"], run["counts"].get("crash")) == (3000, None)
    assert "half_pixel_centers is ignored" in [each["cause"] for each in run["findings"]]
    with sqlite3.connect(opdiff.folder / "opdiff-out" / "results.db") as store:
        assert store.execute("SELECT count(*) FROM cases").fetchone() == (3000,)
    opdiff.wait_until(board.is_clean)


@pytest.mark.vendor
@pytest.mark.parametrize(
    ("action", "outcome", "words"),
    [
        ("os.abort()", "crash", "SIGABRT"),
        ("os.kill(os.getppid(), 11); os.abort()", "crash", "SIG"),
        ("time.sleep(600)", "timeout", "hangs"),
    ],
)
def test_a_backends_own_end_is_no_lost_connection(opdiff, board, action, outcome, words):
    with_backend(opdiff, board, action)
    done = opdiff("run", "transpose shape=1", "-t", "imx", "--timeout", "2s", "--json")
    (finding,) = json.loads(done.stdout)["findings"]
    assert (finding["outcome"], words in finding["cause"]) == (outcome, True)
    assert "lost" not in done.stderr
    opdiff.wait_until(board.is_clean)


@pytest.mark.vendor
def test_a_first_inference_may_take_twelve_seconds(opdiff, board):
    with_backend(opdiff, board, "time.sleep(12)")
    assert opdiff.json("run", "gru", "-t", "imx")["counts"] == {"pass": 1}


@pytest.mark.vendor
def test_check_fix_and_bench_work_on_a_board(opdiff, board, real_models):
    with_delegate(opdiff, board, refuse="half_pixel_centers")
    model = real_models / "yolo_neck_int8.tflite"
    assert opdiff.json("check", model, "-t", "imx")["findings"][0]["outcome"] == "fallback"
    assert opdiff("fix", model, "-t", "imx", "-o", "fixed.tflite").returncode == 0
    timed = opdiff.json("bench", "run", "fixed.tflite", "-t", "imx", "--processes", 2)
    assert timed["runs"][0]["results"][0]["median"] > 0


@pytest.mark.vendor
def test_python_3_8_with_an_old_runtime_needs_nothing_installed(opdiff, board):
    python = Path(opdiff.program).with_name("board-python") / "bin" / "python"
    if not python.exists():
        pytest.skip("ci/vendors.sh makes Python 3.8 only where there is micromamba")
    with_delegate(opdiff, board, python, refuse="half_pixel_centers")
    run = opdiff.json("run", RESIZE.rsplit(maxsplit=1)[0], RESIZE, "-t", "imx")
    assert [each["outcome"] for each in run["results"]] == ["pass", "fallback"]


@pytest.mark.vendor
def test_a_recipe_runs_over_ssh_and_arguments_stay_arguments(toolchains, board):
    odd = toolchains.folder / "it's $(touch x); `y` *"
    odd.symlink_to(toolchains.folder / "bin" / "benchmark_model")
    options = {"program": f"./{odd.name}", "delegate": "a b;'", "delegate_options": "k:v;l:w"}
    entry = {"target": "benchmark_model", "options": options, "copy": [odd.name]}
    toolchains.configure(imx={**entry, **board.settings})
    bilinear = "tfl.resize_bilinear shape=1,1,1,1 size=1,1"
    run = toolchains.json("run", RESIZE, bilinear, "-t", "imx")
    assert [each["outcome"] for each in run["results"]] == ["pass", "fallback"]
    toolchains.wait_until(board.is_clean)


@pytest.mark.vendor
def test_a_board_that_is_away_is_no_finding(opdiff, board):
    with_backend(opdiff, board, "pass")
    board.stop()
    assert "cannot reach imx" in opdiff.error("run", "gru", "-t", "imx")


def test_a_named_target_takes_further_options(opdiff):
    opdiff.configure(mine={"target": "onnxruntime:opt=all", "options": {"python": sys.executable}})
    run = opdiff.json("run", "gru", "-t", "mine:opt=none,precision=int8")
    assert (run["counts"], run["targets"][0]["basis"]) == ({"pass": 1}, "statistical")
    assert "qdq=int8" in run["results"][0]["case"]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("[targets.mine]\ntarget = 'litert'\nshh = 'x'", "opdiff.toml: line 3: shh is no key"),
        ("[targets.mine]\nssh = 'x'", "target is required"),
        ("[targets.mine]\ntarget = 'litert'\ncopy = ['x']", "needs ssh or adb"),
        ("version = 2", "reads up to 1"),
        ("[targets.mine", "opdiff.toml: line 1"),
    ],
)
def test_a_bad_configuration_is_named(opdiff, text, words):
    (opdiff.folder / "opdiff.toml").write_text(text)
    assert words in opdiff.error("run", "gru", "-t", "mine")
