"""The system's oneDNN."""


def test_its_kernels_pass_and_the_rest_is_beyond_the_adaptor(opdiff):
    lines = [
        "lstm t=4 batch=3 input=5 hidden=7 direction=bidirectional bias=1 h0=1 c0=1 peepholes=1",
        "gru t=4 batch=3 input=5 hidden=7 direction=reverse bias=1 h0=1 activations=Sigmoid,Tanh",
        "gru t=4 batch=3 input=5 hidden=7 bias=1 linear_before_reset=1 outputs=h",
        "resize shape=2,3,5,4 sizes=2,3,8,3 mode=linear",
        "resize shape=1,2,5 scales=2 axes=-1 nearest_mode=round_prefer_ceil",
        "lstm clip=1",
    ]
    report = opdiff.json("run", *lines, "-t", "onednn")
    assert [result["outcome"] for result in report["results"]] == ["pass"] * 5 + ["inconclusive"]
    assert "no mapping onto oneDNN for clip" in report["results"][-1]["limitation"]
    assert report["findings"] == []


def test_a_missing_library_is_a_missing_target(opdiff):
    assert "libabsent.so" in opdiff.error("run", "lstm", "-t", "onednn:library=libabsent.so")
