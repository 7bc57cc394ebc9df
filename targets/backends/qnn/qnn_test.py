import pytest

pytestmark = pytest.mark.vendor


def test_an_ignored_attribute_is_named_and_its_script_shows_it(opdiff):
    run = opdiff.json("run", "lstm t=3 hidden=4", "lstm t=3 hidden=4 input_forget=1", "-t", "qnn")
    assert [each["outcome"] for each in run["results"]] == ["pass", "mismatch"]
    assert run["findings"][0]["cause"].startswith("input_forget is ignored")
    python = opdiff.json("targets", "install", "qnn")["python"]
    assert "WRONG" in opdiff.reproduce(run["findings"][0], python).stdout


def test_default_activations_send_an_lstm_to_the_cpu_until_it_is_fixed(opdiff, real_models):
    model = real_models / "keras_lstm_states.onnx"
    (finding,) = opdiff.json("check", model, "-t", "qnn")["findings"]
    assert finding["outcome"] == "fallback"
    assert "activations" in finding["cause"]
    assert opdiff("fix", model, "-t", "qnn", "-o", "fixed.onnx").returncode == 0
    assert opdiff.json("check", "fixed.onnx", "-t", "qnn")["counts"] == {"pass": 1}


def test_an_int32_bias_reaches_the_quantised_gru_kernel(opdiff):
    line = "gru t=4 input=3 hidden=5 bias=1 qdq=uint16"
    run = opdiff.json("run", line, f"{line} int32_bias=1", "-t", "qnn:precision=int16")
    assert [each["outcome"] for each in run["results"]] == ["pass", "mismatch"]


def test_a_rank_that_falls_back_too_does_not_take_the_blame_from_an_attribute(opdiff):
    image = "resize shape=1,1,4,4 sizes=1,1,2,2 mode=linear"
    lines = ["resize shape=3 sizes=2", f"{image} antialias=1", f"{image} dynamic=1"]
    causes = [each["cause"] for each in opdiff.json("run", *lines, "-t", "qnn")["findings"]]
    words = "antialias", "rank", "symbolic"
    named = [[word for word in words if word in each] for each in causes]
    assert sorted(named) == [[word] for word in words]
