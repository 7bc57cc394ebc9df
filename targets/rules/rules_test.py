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
        ("yolo_neck_int8.tflite", "nnapi-29", "half_pixel_centers"),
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


def test_your_own_rules(opdiff):
    rules = 'name = "mine"\n[[rule]]\nwhen = "input0.rank > 2"\noutcome = "refused"\n'
    (opdiff.folder / "mine.toml").write_text(rules + 'says = "too deep"\nsource = "our manual"')
    run = opdiff.json("run", "transpose shape=2,2", "gru", "-t", "rules:file=mine.toml")
    assert run["counts"] == {"accepted": 1, "refused": 1}
    (opdiff.folder / "mine.toml").write_text(rules + 'says = "too deep"')
    assert "source is required" in opdiff.error("run", "gru", "-t", "rules:file=mine.toml")
