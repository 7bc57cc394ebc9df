"""`check` on whole TFLite models."""

from pathlib import Path

import pytest

CONVS = " then ".join(
    f"tfl.conv_2d n={n} kernel_h=3 kernel_w=3 bias=1 per_channel=1 activation=RELU6"
    for n in range(4, 14)
).replace("n=4", "shape=1,6,6,3 n=4")


def model_of(opdiff, line):
    opdiff.json("golden", "add", line, "--name", "model", "--dir", "goldens")
    opdiff.json("golden", "export", "-o", "out", "--format", "raw", "--dir", "goldens")
    return "out/raw/model/model.tflite"


def off_in_one_conv(opdiff, channels):
    library = Path(opdiff.program).with_name("libtest_delegate.so")
    return f"litert:delegate={library},delegate.off_conv={channels}"


@pytest.mark.parametrize(
    ("target", "profile"),
    [("litert:kernels=reference", "litert"), ("litert", "xnnpack"), ("tflm", "tflm")],
)
def test_every_layer_is_verified_and_the_profile_is_named(opdiff, target, profile):
    model = model_of(opdiff, CONVS + " then tfl.mean axes=1,2 then tfl.softmax type=int8")
    done = opdiff.json("check", model, "-t", target, "--calls", 2)
    assert (done["verdict"], done["coverage"]["verified"]) == ("passed", 12)
    assert profile in done["profiles"]["equals"] and done["profiles"]["layers"] == 12
    assert len(done["profiles"]["equals"]) < 6


def test_one_step_in_one_layer_is_placed_under_a_profile(opdiff):
    model, target = model_of(opdiff, CONVS + " type=int8"), off_in_one_conv(opdiff, "9x10")
    done = opdiff.json("check", model, "-t", target, "--profile", "litert-optimized")
    ((title,),) = (place for finding in done["findings"] for place in finding["places"])
    assert title.startswith("node 6 (CONV_2D") and done["verdict"] == "failed"
    left = opdiff.json("check", model, "-t", target)["profiles"]["left"]
    assert (left["node"], left["steps_off"]) == (title, 1)


def test_a_state_is_followed_through_several_calls(opdiff):
    model = model_of(opdiff, "tfl.svdf shape=1,8 n=6 memory=4 bias=1 then tfl.softmax type=int8")
    done = opdiff.json("check", model, "-t", "tflm", "--calls", 5)
    assert done["verdict"] == "passed" and "tflm" in done["profiles"]["equals"]


@pytest.mark.parametrize(
    "name",
    [
        "mnist_lstm_int8",
        "yolo_neck_int8",
        "public/dtln_model_quant_1",
        "public/keyword_scrambled",
        "public/kws_ref_model_float32",
        "public/pretrainedResnet",
        "public/vww_96_int8",
    ],
)
def test_a_real_model_passes_on_litert(opdiff, real_models, name):
    done = opdiff.json("check", real_models / f"{name}.tflite", "-t", "litert")
    assert (done["verdict"], done["findings"]) == ("passed", [])


def test_an_operator_that_the_rules_do_not_know_is_not_accepted(opdiff):
    model = model_of(opdiff, "tfl.transpose shape=1,2,3 perm=0,2,1 then tfl.softmax")
    said = opdiff("check", model, "-t", "rules:stedgeai").stdout
    assert "the rules do not know SOFTMAX" in said and "ccepted." not in said.split("\n")[-2]
    assert opdiff.json("check", model, "-t", "rules:vx")["whole_model"] == "accepted"
    assert opdiff.json("run", "tfl.softmax shape=3", "-t", "rules:stedgeai")["counts"] == {
        "inconclusive": 1
    }
