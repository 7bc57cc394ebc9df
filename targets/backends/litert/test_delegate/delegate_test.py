"""Each failure of a real external delegate comes out as its outcome, with its cause."""

import re
from pathlib import Path

import pytest

RESIZES = ["--op", "resize"]
INT8_LSTMS = ["--op", "lstm", "--type", "int8"]


def target(opdiff, *options, runtime="litert"):
    library = Path(opdiff.program).with_name("libtest_delegate.so")
    return ",".join([f"{runtime}:delegate={library}", *(f"delegate.{each}" for each in options)])


@pytest.mark.parametrize("runtime", ["litert", "tflite-runtime"])
def test_a_sound_delegate_passes(opdiff, runtime):
    report = opdiff.json("test", "-t", target(opdiff, runtime=runtime), *RESIZES, "--cases", 100)
    assert report["counts"] == {"pass": 100}


@pytest.mark.parametrize(
    ("options", "cases", "outcome", "cause"),
    [
        (
            ["refuse=half_pixel_centers"],
            RESIZES,
            "fallback",
            r"RESIZE_\w+ runs on the CPU when half_pixel_centers is given$",
        ),
        (
            ["fail=float_lstm"],
            ["--op", "lstm"],
            "refused",
            "at load when type is float32.*driver cannot build",
        ),
        (["wrong=nearest"], RESIZES, "mismatch", "^half_pixel_centers is ignored$"),
        (["wrong=lstm"], INT8_LSTMS, "mismatch", "^Y has a constant offset of 5"),
        (
            ["refuse=half_pixel_centers", "crash=partial"],
            RESIZES,
            "crash",
            "SIGSEGV at run, after a partial delegation,.*half_pixel_centers is given",
        ),
    ],
)
def test_a_failure_has_its_outcome_and_cause(opdiff, options, cases, outcome, cause):
    report = opdiff.json("test", "-t", target(opdiff, *options), *cases, "--cases", 150)
    found = [each for each in report["findings"] if re.search(cause, each["cause"])]
    assert [each["outcome"] for each in found][:1] == [outcome], report["findings"]
    python = opdiff.json("targets", "install", "litert")["python"]
    assert opdiff.reproduce(found[0], python).returncode == (-11 if outcome == "crash" else 1)


def test_integers_that_equal_no_profile_are_measured_in_steps(opdiff):
    line = "tfl.lstm t=3 input=8 hidden=8 type=int8 seed=2"
    slightly = opdiff("run", line, "-t", target(opdiff, "off=1")).stdout
    assert "by up to 1 step. Rounding can explain that." in slightly
    badly = opdiff("run", line, "-t", target(opdiff, "wrong=lstm")).stdout
    assert "by up to 5 steps. Rounding cannot explain that." in badly


def test_a_missing_delegate_is_a_missing_target(opdiff):
    assert "absent.so" in opdiff.error("run", "lstm", "-t", "litert:delegate=./absent.so")
