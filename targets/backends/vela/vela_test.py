import pytest

pytestmark = pytest.mark.vendor


def test_it_accepts_refuses_or_falls_back_and_never_passes(opdiff):
    twice, thrice = (f"tfl.resize_bilinear shape=1,2,2,1 size={n},{n} type=int8" for n in (4, 6))
    run = opdiff.json("run", twice, thrice, "tfl.lstm", "-t", "vela")
    assert [each["outcome"] for each in run["results"]] == ["accepted", "fallback", "refused"]
    python = opdiff.json("targets", "install", "vela")["python"]
    for finding in run["findings"]:
        assert finding["stage"] == "compile"
        assert opdiff.reproduce(finding, python).returncode == 1


def test_a_real_model_goes_to_the_npu(opdiff, real_models):
    check = opdiff.json("check", real_models / "mnist_lstm_int8.tflite", "-t", "vela")
    assert (check["status"], check["counts"]) == (0, {"accepted": 1})
