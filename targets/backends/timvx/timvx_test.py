import pytest

pytestmark = pytest.mark.vendor
ONE_OF_EACH = [
    "lstm t=1 batch=2 input=3 hidden=4 bias=1 h0=1 c0=1",
    "gru t=1 batch=2 input=3 hidden=4 bias=1 h0=1 linear_before_reset=1",
    "slice shape=3,7 starts=6 ends=0 axes=1 steps=-2",
    "transpose shape=2,3,4 perm=1,2,0",
    "resize shape=1,1,5,6 sizes=1,1,8,11 mode=linear",
]


@pytest.mark.parametrize("target", ["timvx:precision=f16", "timvx:precision=int8"])
def test_it_computes_all_five_operators(opdiff, target):
    assert opdiff.json("run", *ONE_OF_EACH, "-t", target)["counts"] == {"pass": 5}


def test_two_faults_of_one_layer_are_told_apart_and_their_scripts_show_them(opdiff):
    run = opdiff.json("run", "lstm t=3 input=3 hidden=4", "-t", "timvx")
    assert run["counts"] == {"mismatch": 1}
    causes = {finding["outcome"]: finding["cause"] for finding in run["findings"]}
    assert causes["mismatch"].startswith("every step reads the first step's input")
    assert "float16" in causes["imprecise"]
    for finding in run["findings"]:
        assert "WRONG" in opdiff.reproduce(finding).stdout


def test_a_folder_that_is_no_sdk_is_refused(opdiff):
    assert "no TIM-VX SDK" in opdiff.error("targets", "doctor", "timvx:sdk=.")
