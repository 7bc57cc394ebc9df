"""The shipped recipes, against stand-ins for programs that cannot be had, and a user's own."""

import pytest

LSTM = "lstm t=3 batch=2 input=3 hidden=4 bias=1 h0=1"
TRANSPOSE = "transpose shape=1,2,3,4 perm=0,2,1,3"
STEDGEAI = "stedgeai:program=stedgeai.exe"
COMPILER = """
name = "mine"
[[stage]]
name = "compile"
command = ["sh", "-c", "grep -c Resize \\"$0\\"; echo $1", "{model}", "{word}"]
[options]
word = { help = "printed" }
[patterns]
fallback = '^1$'
"""


def outcomes(run):
    return [each["outcome"] for each in run["results"]]


@pytest.mark.parametrize("target", ["snpe", "qairt:precision=int8", STEDGEAI])
def test_values_come_back_through_the_files(toolchains, target):
    assert outcomes(toolchains.json("run", LSTM, "-t", target)) == ["pass"]


@pytest.mark.parametrize(
    ("target", "quirk", "line", "outcome", "stage", "words"),
    [
        ("snpe", "", "lstm clip=1", "refused", "convert", "clip is not supported"),
        ("snpe:precision=int8", "quantiser dies", "gru", "crash", "quantise", "SIGABRT"),
        (STEDGEAI, "", "gru linear_before_reset=1", "crash", "analyze", "INTERNAL ERROR"),
    ],
)
@pytest.mark.vendor
def test_a_finding_names_its_stage(toolchains, target, quirk, line, outcome, stage, words):
    toolchains.environment["STAND_IN"] = quirk
    (finding,) = toolchains.json("run", line, "-t", target)["findings"]
    assert (finding["outcome"], finding["stage"]) == (outcome, stage)
    assert words in finding["cause"]
    assert stage in finding["cause"]
    assert toolchains.reproduce(finding).returncode == 1


@pytest.mark.vendor
def test_the_doctor_shows_a_wrong_layout_and_a_script_shows_wrong_values(toolchains):
    assert {each["state"] for each in toolchains.json("targets", "doctor", "snpe")["probes"]} == {
        "runs"
    }
    toolchains.environment["STAND_IN"] = "channel last"
    assert "check the recipe's layouts" in toolchains("targets", "doctor", "snpe").stdout
    (finding,) = toolchains.json("run", "transpose shape=2,2,2,1", "-t", "snpe")["findings"]
    assert "WRONG" in toolchains.reproduce(finding).stdout
    toolchains.environment["STAND_IN"] = ""
    assert toolchains.reproduce(finding).returncode == 0


def test_outputs_for_other_inputs_are_not_judged(toolchains):
    toolchains.environment["STAND_IN"] = "own inputs"
    assert outcomes(toolchains.json("run", TRANSPOSE, "-t", STEDGEAI)) == ["inconclusive"]


def test_cases_share_one_model(toolchains):
    toolchains.environment["STAND_IN_LOG"] = str(log := toolchains.folder / "log")
    run = toolchains.json("test", "-t", "snpe", "--op", "transpose", "--cases", 16, "-j", 1)
    assert run["counts"] == {"pass": 16}
    assert log.read_text().split().count("snpe-onnx-to-dlc") == 2


def test_benchmark_model_over_adb(toolchains):
    (toolchains.folder / "device").mkdir()
    toolchains.configure(
        phone={
            "target": "benchmark_model:nnapi=vsi-npu",
            "adb": "serial-1",
            "scratch": str(toolchains.folder / "device"),
        }
    )
    assert outcomes(toolchains.json("run", "tfl.gru t=2 hidden=3 h0=1", "-t", "phone")) == ["pass"]
    doctor = toolchains.json("targets", "doctor", "phone")
    assert {each["state"] for each in doctor["probes"]} == {"runs"}
    toolchains.environment["STAND_IN"] = "old"
    assert outcomes(toolchains.json("run", TRANSPOSE, "-t", "phone")) == ["inconclusive"]
    toolchains.wait_until(lambda: not any((toolchains.folder / "device").iterdir()))


def test_a_compiler_accepts_and_never_passes_and_a_failing_pack_is_split(opdiff):
    (opdiff.folder / "mine.toml").write_bytes(
        b"\xef\xbb\xbf" + COMPILER.replace("\n", "\r\n").encode()
    )
    target = "recipe:file=mine.toml,word=$(touch x){model}"
    run = opdiff.json("test", "-t", target, "--op", "gru,resize", "--cases", 16)
    counts = {op: set(each["counts"]) for op, each in run["targets"][0]["ops"].items()}
    assert counts["gru"] == {"accepted"}
    assert "fallback" in counts["resize"]
    assert "pass" not in run["counts"]
    assert "$(touch x){model}" in run["findings"][0]["evidence"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("command", "comand", "line 5: comand is no key here"),
        ("{model}", "{modle}", "no {modle}"),
        ("^1$", "(", "bad pattern"),
        ('name = "mine"', 'name = "mine"\nrecipe = 2', "reads up to 1"),
    ],
)
def test_a_bad_recipe_is_named(opdiff, old, new, words):
    (opdiff.folder / "mine.toml").write_text(COMPILER.replace(old, new))
    assert words in opdiff.error("run", "gru", "-t", "recipe:file=mine.toml")


def test_a_missing_program_is_no_finding_and_the_list_says_what_was_never_run(opdiff):
    assert "snpe-net-run" in opdiff.error("run", "gru", "-t", "snpe")
    real = {each["name"]: each["run_against_real"] for each in opdiff.json("targets")["targets"]}
    assert (real["vela"], real["snpe"], real["rules:vx"]) == (True, False, False)


@pytest.mark.parametrize("option", ["nnapi=vsi-npu", "delegate=libvx_delegate.so"])
def test_a_delegate_that_never_ran_is_a_fallback_in_the_script_too(toolchains, option):
    toolchains.environment["STAND_IN"] = "no delegate"
    run = toolchains.json("run", "tfl.transpose shape=1", "-t", f"benchmark_model:{option}")
    assert (outcomes(run), run["status"]) == (["fallback"], 1)
    (finding,) = run["findings"]
    assert "does not say that" in toolchains.reproduce(finding).stderr
    toolchains.environment["STAND_IN"] = ""
    assert toolchains.reproduce(finding).returncode == 0


def test_a_flag_that_the_program_lacks_is_the_recipe_s_fault(toolchains):
    toolchains.environment["STAND_IN"] = "no input files"
    (result,) = toolchains.json("run", TRANSPOSE, "-t", "benchmark_model")["results"]
    assert result["outcome"] == "inconclusive"
    assert "--input_layer_value_files" in result["limitation"]


def test_a_compiler_that_omits_its_expected_line_has_not_accepted(opdiff):
    expect = "[[stage.expect]]\nline = '^done$'\notherwise = 'inconclusive'\n[options]"
    (opdiff.folder / "mine.toml").write_text(COMPILER.replace("[options]", expect))
    targets = [f"--target=recipe:file=mine.toml,word={word}" for word in ("done", "undone")]
    run = opdiff.json("run", "gru", *targets)
    assert outcomes(run) == ["accepted", "inconclusive"]
    assert "no line that matches '^done$'" in run["results"][1]["limitation"]
