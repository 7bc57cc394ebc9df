import json
import os
import pty
import re

import pytest

from mutant_backend.arithmetic import STYLES
from mutant_backend.faults import FAULTS


@pytest.mark.parametrize("style", STYLES)
def test_a_correct_backend_is_never_accused(opdiff, style):
    seed = sorted(STYLES).index(style)
    run = opdiff.json(
        "test", "-t", opdiff.mutant(arithmetic=style), "--cases", 1500, "--seed", seed
    )
    assert (run["status"], run["findings"], run["cases"]) == (0, [], 1500)
    assert run["counts"]["pass"] > 1485
    assert run["targets"][0]["coverage"]["untested"] == []


def test_every_generated_model_passes_onnx_s_checker(opdiff):
    target = opdiff.backend("""
        import onnx
        if model.opset_import[0].version <= onnx.defs.onnx_opset_version():
            onnx.checker.check_model(model, full_check=True)
    """)
    assert opdiff.json("test", "-t", target, "--cases", 4000)["findings"] == []


@pytest.mark.parametrize(
    ("fault", "outcome"),
    [
        ("lstm_input_forget_ignored", "mismatch"),
        ("lstm_vector_tail", "mismatch"),
        ("lstm_weights_fp16", "imprecise"),
        ("lstm_aborts_without_y", "crash"),
        ("lstm_clip_before_bias", "mismatch"),
        ("gru_sigmoid_offset", "imprecise"),
        ("gru_bias_outside_reset", "mismatch"),
        ("slice_count_rounded_down", "mismatch"),
        ("slice_negative_axes_raise", "refused"),
        ("transpose_negative_zero_lost", "mismatch"),
        ("resize_antialias_ignored", "mismatch"),
    ],
)
def test_a_fault_is_one_named_finding_that_reproduces(opdiff, fault, outcome):
    target = opdiff.mutant(fault)
    run = opdiff.json("test", "-t", target, "--op", FAULTS[fault].op, "--cases", 400)
    (finding,) = run["findings"]
    assert (finding["outcome"], run["status"]) == (outcome, int(outcome != "refused"))
    assert FAULTS[fault].is_named_by(finding["cause"])
    assert sum(run["counts"].values()) == 400

    replay = opdiff.json("run", finding["case"], finding["path"], "-t", target, "-o", "replay")
    assert (replay["status"], replay["counts"]) == (1, {outcome: 2})
    assert opdiff.reproduce(finding).returncode != 0
    opdiff.mutant("")
    assert opdiff.reproduce(finding).stdout.endswith("Every output is right.\n")


def test_results_do_not_depend_on_the_number_of_jobs(opdiff):
    def summary(jobs):
        target = opdiff.mutant("gru_batch_block")
        run = opdiff.json("test", "-t", target, "--cases", 500, "--seed", 5, "-j", jobs)
        return run["counts"], [(finding["case"], finding["cause"]) for finding in run["findings"]]

    assert summary(1) == summary(3)


def test_shards_split_the_same_cases(opdiff):
    target = opdiff.backend("""
        import hashlib
        with open(os.environ["SEEN"], "a") as seen:
            print(hashlib.sha256(model.SerializeToString()).hexdigest(), file=seen)
    """)
    for seen, shard in [("whole", "1/1"), ("parts", "1/3"), ("parts", "2/3"), ("parts", "3/3")]:
        opdiff.environment["SEEN"] = seen
        opdiff.json("test", "-t", target, "--cases", 250, "--op", "slice", "--shard", shard)
    whole, parts = ((opdiff.folder / name).read_text().split() for name in ("whole", "parts"))
    assert len(whole) == 250
    assert sorted(whole) == sorted(parts)


def test_an_operator_without_a_judged_case_fails_the_run(opdiff):
    target = opdiff.backend("assert 'GRU' not in nodes")
    assert opdiff("test", "-t", target, "--cases", 60).returncode == 0
    done = opdiff("test", "-t", target, "--cases", 60, "--op", "gru,slice")
    assert done.returncode == 1
    assert "no judged case of gru" in done.stdout
    assert opdiff("test", "-t", target, "--cases", 60, "--fail-on", "refused").returncode == 1


def test_the_summary_and_the_results_file(opdiff):
    command = ["test", "-t", opdiff.mutant("lstm_clip_ignored"), "--cases", 200, "--op", "lstm"]
    done = opdiff(*command, "--features")
    assert "mismatch  lstm: clip is ignored" in done.stdout
    assert re.search(r"right +.*peepholes", done.stdout, re.DOTALL)
    assert re.search(r"wrong +clip", done.stdout)
    assert not re.search("[\r\x1b]", done.stdout + done.stderr)
    results = json.loads((opdiff.folder / "opdiff-out" / "results.json").read_text())
    assert (results["version"], results["cases"]) == (1, 200)


def test_the_summary_of_many_findings_fits_on_one_screen(opdiff):
    command = ["test", "-t", opdiff.onnxruntime, "--op", "resize,gru", "--cases", 300]
    summary = opdiff(*command).stdout
    findings = json.loads((opdiff.folder / "opdiff-out" / "results.json").read_text())["findings"]
    assert len(summary.splitlines()) <= 24
    assert re.search(r"Not shown: .*\d+ disputed readings and \d+ refusals", summary)
    assert all(len(each["cause"]) <= 100 for each in findings if each["outcome"] != "refused")
    assert "ThresholdedRelu" not in findings[0]["cause"]
    everything = opdiff(*command, "--all", "--resume").stdout
    assert all(each["cause"] in everything for each in findings)


def test_a_terminal_gets_a_progress_line(opdiff):
    ours, theirs = pty.openpty()
    opdiff.start(
        "test", "-t", opdiff.backend("time.sleep(0.01)"), "--cases", 60, stderr=theirs
    ).communicate()
    assert re.search(rb"\r\x1b\[K\d+ s, \d+ cases", os.read(ours, 4096))


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["--op", "convolve"], "convolve"),
        (["--time", "soon"], "soon"),
        (["--cases", "0"], "--cases"),
        (["--shard", "0/2"], "0/2"),
        (["--seed", "-1"], "--seed"),
        (["--fail-on", "pass"], "--fail-on"),
        (["--rtol", "-1"], "--rtol"),
        (["-t", "tensorrt"], "tensorrt"),
        (["-t", "onnxruntime:python=/no/python"], "/no/python"),
    ],
)
def test_bad_usage(opdiff, arguments, named):
    assert named in opdiff.error("test", "-t", opdiff.onnxruntime, *arguments)


def test_a_realistic_campaign_resumes_only_as_one(opdiff):
    command = ["test", "-t", "onnxruntime", "--op", "lstm,softmax", "--resume", "--cases"]
    assert opdiff.json(*command, 40, "--realistic")["counts"] == {"pass": 40}
    assert "with --realistic" in opdiff.error(*command, 50)
    assert opdiff.json(*command, 50, "--realistic")["cases"] == 50
