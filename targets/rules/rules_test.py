import json

import pytest


@pytest.mark.parametrize(
    ("rules", "broken", "kept", "words"),
    [
        (
            "nnapi-29",
            "tfl.resize_nearest shape=1,2,2,1 size=4,4 half_pixel_centers=1",
            "tfl.resize_nearest shape=1,2,2,1 size=4,4",
            "API level 30",
        ),
        (
            "nnapi-30",
            "tfl.lstm hybrid=1",
            "tfl.resize_nearest shape=1,2,2,1 size=4,4 half_pixel_centers=1",
            "integer weights",
        ),
        ("vx", "tfl.lstm", "tfl.lstm type=int8", "8-bit inputs"),
        ("snpe", "gru activations=Relu,Tanh", "gru activations=Sigmoid,Tanh", "custom activations"),
        (
            "stedgeai",
            "slice shape=3,4 starts=1 ends=2 axes=0",
            "slice shape=3,4 starts=1 ends=2 axes=1",
            "Slice on batch dimension not supported",
        ),
    ],
)
def test_a_limit_is_predicted_with_its_source(opdiff, rules, broken, kept, words):
    run = opdiff.json("run", broken, kept, "-t", f"rules:{rules}")
    assert run["results"][1]["outcome"] == "accepted"
    (finding,) = run["findings"]
    assert words in finding["cause"]
    assert finding["cause"].endswith("(predicted)")
    assert "Predicted from: " in finding["evidence"]


@pytest.mark.parametrize(
    ("model", "rules", "words"),
    [
        ("torch_gru_stacked_state.onnx", "stedgeai", "transpose before recurrent layers"),
        ("keras_gru_while.tflite", "stedgeai", "Slice on batch dimension"),
    ],
)
def test_fix_makes_a_real_model_pass(opdiff, real_models, model, rules, words):
    target = ["-t", f"rules:{rules}"]
    assert words in opdiff("check", real_models / model, *target).stdout
    assert opdiff("fix", real_models / model, *target, "-o", model).returncode == 0
    check = opdiff.json("check", model, *target)
    assert (check["status"], check["findings"], check["basis"]) == (0, [], "predicted")


def test_fix_mends_the_resizes_and_leaves_what_api_level_29_cannot_take(opdiff, real_models):
    def causes(model, rules):
        return [each["cause"] for each in opdiff.json("check", model, "-t", rules)["findings"]]

    model = real_models / "yolo_neck_int8.tflite"
    assert any("half_pixel_centers" in cause for cause in causes(model, "rules:nnapi-29"))
    assert opdiff("fix", model, "-t", "rules:nnapi-29", "-o", "fixed.tflite").returncode == 1
    (cause,) = causes("fixed.tflite", "rules:nnapi-29")
    assert "a conversion to int8 needs API level 30" in cause
    assert causes("fixed.tflite", "rules:nnapi-30") == []


def test_your_own_rules(opdiff):
    rules = 'name = "mine"\n[[rule]]\nwhen = "input0.rank > 2"\noutcome = "refused"\n'
    (opdiff.folder / "mine.toml").write_text(rules + 'says = "too deep"\nsource = "our manual"')
    run = opdiff.json("run", "transpose shape=2,2", "gru", "-t", "rules:file=mine.toml")
    assert run["counts"] == {"accepted": 1, "refused": 1}
    (opdiff.folder / "mine.toml").write_text(rules + 'says = "too deep"')
    assert "source is required" in opdiff.error("run", "gru", "-t", "rules:file=mine.toml")


def own_rule(opdiff, ops, when, formats="onnx", extra=""):
    text = f'name = "mine"\nformats = {json.dumps(formats.split())}\n{extra}\n[[rule]]\n'
    text += (
        f"ops = {json.dumps(ops.split())}\nwhen = {json.dumps(when.split('; ') if when else [])}"
    )
    text += '\noutcome = "refused"\nsays = "no"\nsource = "this test"\n'
    (opdiff.folder / "mine.toml").write_text(text)
    return "rules:file=mine.toml"


def predicted(opdiff, target, *lines):
    return opdiff.json("run", *lines, "-t", target)["results"]


TRANSPOSE = "transpose shape=2,3,4"
RESIZE = "resize shape=1,1,2,2 sizes=1,1,4,4"
BILINEAR = "tfl.resize_bilinear shape=1,2,2,1 size=4,4"


@pytest.mark.parametrize(
    ("ops", "when", "broken", "kept"),
    [
        ("transpose", "", TRANSPOSE, "gru"),
        ("Transpose", "", f"tfl.{TRANSPOSE}", BILINEAR),
        ("tfl.resize_bilinear", "", BILINEAR, f"tfl.{TRANSPOSE}"),
        ("", "input0.type = float", TRANSPOSE, f"{TRANSPOSE} type=int8"),
        ("", "input0.type != FLOAT|double", f"{TRANSPOSE} type=int8", TRANSPOSE),
        ("", "attribute.align_corners = true", f"{BILINEAR} align_corners=1", BILINEAR),
        ("", "attribute.align_corners = false", BILINEAR, f"{BILINEAR} align_corners=1"),
        ("", "attribute.fused_activation_function != 0", "tfl.lstm", f"tfl.{TRANSPOSE}"),
        ("GRU", "attribute.clip = 1.0", "gru clip=1", "gru clip=2"),
        ("GRU", "attribute.clip = 0.100000001", "gru clip=0.1", "gru"),
        ("GRU", "attribute.clip > 0.1", "gru clip=0.2", "gru clip=0.1"),
        ("GRU", "attribute.activations = tanh", "gru", "gru activations=Relu,Relu"),
        ("", "input0.rank >= 3; input0.rank==3", TRANSPOSE, "transpose shape=2,3"),
        ("Resize", "attribute.mode = 'Nearest'", RESIZE, f"{RESIZE} mode=linear"),
        ("Resize", "attribute.mode = *", f"{RESIZE} mode=linear", RESIZE),
        ("Resize", "attribute.nearest_mode != floor", RESIZE, f"{RESIZE} nearest_mode=floor"),
        ("Transpose", "attribute.perm = [2,1,0]", TRANSPOSE, f"{TRANSPOSE} perm=2,0,1"),
    ],
)
def test_a_rule_holds_however_it_is_spelt(opdiff, ops, when, broken, kept):
    target = own_rule(opdiff, ops, when, "tflite" if broken.startswith("tfl.") else "onnx")
    outcomes = [each["outcome"] for each in predicted(opdiff, target, broken, kept)]
    assert outcomes == ["refused", "accepted"]


@pytest.mark.parametrize(
    ("ops", "when", "words"),
    [
        ("Transpoze", "", "no operator 'Transpoze'"),
        ("RESIZE_BILINEAR", "", 'formats lack "tflite"'),
        ("", "input0.type = flaot", "never 'flaot'; it can be: bfloat16"),
        ("", "input0.type > 3", "is no number"),
        ("Resize", "attribute.align_corners = 1", "no attribute align_corners of Resize"),
        ("Resize", "attribute = clip", "never 'clip'"),
        ("Resize", "attribute.mode = bilinear", "cubic, linear, nearest"),
        ("GRU", "attribute.clip = big", "it can be: a number"),
        ("", "input0.rank = 2.5", "whole number"),
        ("", "input0.constant > 1", "0 or 1"),
        ("", "input0.rank != *", "no value differs"),
        ("", "input0.rank = 3,4", "a|b"),
        ("", "input0.rank < 3; input0.rank > 4", "no one value of input0.rank"),
        ("Transpose", "input1.constant = 0", "at most 1 input"),
        ("Transpose", "cut_axis = 0", "Transpose has no cut_axis"),
        ("", "version > 1", "only TFLite"),
    ],
)
def test_a_rule_that_could_never_hold_is_refused_with_the_cause(opdiff, ops, when, words):
    assert words in opdiff.error("run", "gru", "-t", own_rule(opdiff, ops, when))


def test_rules_of_another_format_cannot_be_extended(opdiff):
    target = own_rule(opdiff, "GRU", "", extra='extends = "rules:vx"')
    assert 'formats lack "tflite"' in opdiff.error("run", "gru", "-t", target)


def test_a_dead_part_of_a_working_rule_gets_a_note(opdiff):
    target = own_rule(opdiff, "GRU Gur com.example.Mine", "input0.type = float32|string")
    done = opdiff("run", "gru", "-t", target)
    assert "refused      gru" in done.stdout
    assert [done.stderr.count(words) for words in ("no operator 'Gur'", "never 'string'")] == [1, 1]


def test_with_both_formats_an_exact_name_keeps_to_its_own(opdiff):
    for name, counts in ("Transpose", {"refused": 1, "accepted": 1}), ("transpose", {"refused": 2}):
        target = own_rule(opdiff, name, "", "onnx tflite")
        assert opdiff.json("run", TRANSPOSE, f"tfl.{TRANSPOSE}", "-t", target)["counts"] == counts


STRIDED = "tfl.strided_slice shape=2,3 begin=0,0 end=1,2"
LOOP = "tfl.gru t=2 form=static_while"
BOTH_WAYS = "tfl.lstm operator=bidirectional"


@pytest.mark.parametrize(
    ("rules", "causes"),
    [
        (
            "nnapi-30",
            {
                "tfl.transpose shape=1,2,1,2,3": "at most four axes",
                "tfl.slice shape=1,1,1,1,2 begin=0,0,0,0,0 size=1,1,1,1,1": "at most four axes",
                f"tfl.{TRANSPOSE} type=int16": "16-bit data",
                f"{BILINEAR} type=int16": "only 32-bit floats and 8-bit",
                f"{STRIDED} type=int32": "only 32-bit floats and 8-bit",
                f"{STRIDED} ellipsis_mask=1": "ellipsis_mask",
                f"{STRIDED} new_axis_mask=1": "new_axis_mask",
                "tfl.lstm type=int16": "16x8",
                "tfl.lstm diagonal=1": "diagonal",
                LOOP: "control flow",
                STRIDED: "",
                f"tfl.{TRANSPOSE} type=int8": "",
                "tfl.lstm type=int8": "",
                "tfl.conv_2d shape=1,2,2,4 n=2 groups=2": "version 5",
                "tfl.conv_2d shape=1,2,2,4 n=2 type=int8": "",
                "tfl.svdf shape=1,2 type=int8": "weights must be 32-bit floats",
                "tfl.mean shape=2,2": "cannot give a scalar",
                "tfl.batch_to_space_nd shape=2,1,1,1 block_h=2 before=1,0": "cannot crop",
                "tfl.batch_to_space_nd shape=2,1,1,1 block_h=2": "",
                BOTH_WAYS: "",
            },
        ),
        ("nnapi-29", {"tfl.lstm type=int16": "16x8", "tfl.gru t=2": "API level 30"}),
        (
            "vx",
            {
                LOOP: "control flow",
                f"{BOTH_WAYS} hybrid=1": "float weights",
                f"{BOTH_WAYS} projection=1": "projection",
                f"{BOTH_WAYS} auxiliary=weights": "auxiliary",
                "tfl.conv_2d shape=2,2,2,4 n=2 groups=2": "a batch of one",
                "tfl.conv_2d shape=1,2,2,4 n=2 groups=2": "",
                "tfl.conv_2d shape=1,2,2,4 weights=int8": "weights of its input's type",
                "tfl.batch_matmul shape=2,2 adj_x=1 adj_y=1": "both inputs",
                BOTH_WAYS: "",
            },
        ),
    ],
)
def test_the_limits_of_a_delegate(opdiff, rules, causes):
    for result, words in zip(
        predicted(opdiff, f"rules:{rules}", *causes), causes.values(), strict=True
    ):
        assert result["outcome"] == ("fallback" if words else "accepted"), result
        assert words in result.get("cause", ""), result
