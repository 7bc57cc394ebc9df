"""`check` on a folder of inputs, on several lengths, and on several targets."""

import os

import numpy as np
import pytest

SCORES = "g (float[1, 4] x) => (float[1, 4] y) { y = Tanh(x) }"
SEQUENCE = "g (float[batch, time, 2] x) => (float[batch, time, 2] y) { y = Tanh(x) }"


def save_inputs(opdiff, arrays, folder="data"):
    (opdiff.folder / folder).mkdir()
    for k, x in enumerate(arrays):
        np.savez(opdiff.folder / folder / f"{k:03}.npz", x=x)


def check(target, *options):
    return ["check", "model.onnx", "-t", target, *options]


def test_the_worst_of_many_inputs_is_named_and_judged_by_layer(opdiff, save_model, faulty):
    save_model(SCORES)
    arrays = [np.array([[0.1, 0.2, 0.3, 0.4]])] * 20
    arrays[13], arrays[17] = np.array([[0.1, 0.2, 0.3, 9]]), np.array([[3, 4, 5, 9.0]])
    save_inputs(opdiff, arrays)
    target = faulty("outputs[0] = np.where(inputs[0] > 8, 0 * outputs[0], outputs[0])")
    done = opdiff(*check(target, "--input", "data"))
    assert done.returncode == 1
    assert "The worst is 013.npz, where 'y' differs by up to 1," in done.stdout
    assert "agrees with the reference's in 18 of 20 (90.0%)" in done.stdout
    assert done.stderr.count("converted from float64") == 1
    sets = opdiff.stored_checks()[0]["data_sets"]
    assert (sets["ran"], sets["close"], len(sets["judged"])) == (20, 18, 8)
    assert {"013.npz", "017.npz"} < set(sets["judged"])
    assert opdiff.json(*check(opdiff.onnxruntime, "--input", "data"))["verdict"] == "passed"


def test_an_input_that_crashes_the_target_is_named(opdiff, save_model, faulty):
    save_model(SCORES)
    save_inputs(opdiff, [np.full((1, 4), k, "f") for k in range(12)])
    result = opdiff.json(*check(faulty("if inputs[0].max() == 10: os.abort()"), "--input", "data"))
    assert result["data_sets"]["failed_on"] == "010.npz"
    assert [finding["outcome"] for finding in result["findings"]] == ["crash"]


def test_inputs_that_there_was_no_time_for_are_not_passed(opdiff, save_model, faulty):
    save_model(SCORES)
    save_inputs(opdiff, [np.full((1, 4), k, "f") for k in range(17)])
    slow = faulty("if inputs[0].max() == 15: time.sleep(3)")
    result = opdiff.json(*check(slow, "--input", "data", "--time", "6s"))
    assert result["verdict"] == "incomplete"
    assert result["data_sets"]["unsettled"] == 17 - result["data_sets"]["ran"] > 0


@pytest.mark.parametrize("lengths", [["time=1,7,8"], ["time=1", "time=7", "time=8"]])
def test_each_value_of_a_symbolic_length_is_checked(opdiff, save_model, faulty, lengths):
    save_model(SEQUENCE)
    target = faulty("if inputs[0].shape == (2, 7, 2): outputs[0][:, -1] = 0")
    shapes = [word for each in ["batch=1,2", *lengths] for word in ("--shape", each)]
    result = opdiff.json(*check(target, *shapes))
    assert (result["verdict"], result["data_sets"]["count"]) == ("failed", 6)
    assert result["data_sets"]["worst"]["data_set"] == "batch=2 time=7"


def test_memory_does_not_grow_with_the_number_of_inputs(opdiff, save_model):
    save_model("g (float[1, 400000] x) => (float[1, 1] y) { y = ReduceMax <axes = [1]> (x) }")
    np.save(opdiff.folder / "x.npy", np.ones((1, 400000), "f"))

    def peak_kilobytes(count):
        (opdiff.folder / str(count)).mkdir()
        for k in range(count):
            (opdiff.folder / str(count) / f"{k}.npy").symlink_to("../x.npy")
        process = opdiff.start(*check(opdiff.onnxruntime, "--input", count))
        _, status, usage = os.wait4(process.pid, 0)
        assert status == 0 and f"all {count} ran" in process.stdout.read()
        return usage.ru_maxrss

    # The further inputs would take 307 MB.
    assert peak_kilobytes(208) < peak_kilobytes(16) + 20_000


def test_bad_data_sets_are_errors_that_name_the_cause(opdiff, save_model):
    save_model(SEQUENCE)
    save_inputs(opdiff, [np.ones((1, 1, 2), "f"), np.ones((1, 1, 3), "f")])
    (opdiff.folder / "empty").mkdir()
    for arguments, message in [
        (["--input", "data"], "001.npz: input 'x' must be float32[batch,time,2]"),
        (["--input", "empty"], "the folder empty has no test_data_set_0"),
        (["--input", "data", "--shape", "time=1,2"], "give only one of these"),
        (["--shape", "tme=1,2"], "--shape tme names no input"),
    ]:
        assert message in opdiff.error(*check(opdiff.onnxruntime, *arguments))


def test_each_target_gets_the_verdict_that_it_would_get_alone(opdiff, save_model, faulty):
    save_model(SCORES)
    wrong = faulty("outputs[0] = outputs[0] * 2")
    result = opdiff.json("check", "-t", opdiff.onnxruntime, "-t", wrong, "model.onnx")
    assert (result["format"], result["verdict"], result["status"]) == ("opdiff-checks", "failed", 1)
    assert [each["verdict"] for each in result["checks"]] == ["passed", "failed"]
    alone = opdiff.json(*check(opdiff.onnxruntime))
    assert alone | {"seconds": 0} == result["checks"][0] | {"seconds": 0, "status": 0}
    assert "litert reads TFLite" in opdiff.error(*check(opdiff.onnxruntime, "-t", "litert"))
