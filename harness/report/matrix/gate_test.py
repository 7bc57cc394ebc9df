"""A baseline and a diff fail when the backend has changed for the worse, and only then."""

import pytest

CAMPAIGN = ["--op", "lstm", "--cases", 120]
ATTRIBUTES = "given = {a.name: a for node in model.graph.node for a in node.attribute}\n"
NO_BIDIRECTIONAL = "assert 'direction' not in given or given['direction'].s != b'bidirectional'"
# Each adds something to W that no hypothesis imitates.
CHANGE_WEIGHTS = """
import numpy, onnx
for tensor in model.graph.initializer:
    if tensor.name == 'W' and ({}):
        w = onnx.numpy_helper.to_array(tensor)
        tensor.CopyFrom(onnx.numpy_helper.from_array(w + {} * w * w, 'W'))
"""
OLD_FAULT = CHANGE_WEIGHTS.format("'clip' in given", 1)


def gate(opdiff, before, after, *more):
    """The run with the old run's baseline, and the diff of the two."""
    opdiff("test", "-t", opdiff.backend(ATTRIBUTES + before), *CAMPAIGN, "-o", "old")
    opdiff("report", "old", "-o", "known.toml")
    target = opdiff.backend(ATTRIBUTES + after)
    run = opdiff.json("test", "-t", target, *CAMPAIGN, *more, "--baseline", "known.toml")
    return run, opdiff.json("diff", "old", "opdiff-out")


def words(findings):
    return [(each["id"], each["outcome"], each["cause"], each["case"]) for each in findings]


def test_a_run_passes_its_own_baseline_and_shards_give_its_findings(opdiff):
    command = ["test", "-t", opdiff.onnxruntime, "--op", "gru,resize", "--cases", 150, "--seed", 3]
    whole = opdiff.json(*command, "-o", "whole")
    opdiff("report", "whole", "-o", "known.toml")
    again = opdiff.json(*command, "-j", 1, "--baseline", "known.toml")
    assert (whole["status"], again["status"]) == (1, 0)
    assert words(again["findings"]) == words(whole["findings"])
    (difference,) = opdiff.json("diff", "whole", "opdiff-out")["targets"]
    assert (difference["broken"], difference["fixed"]) == ([], [])
    for shard in 1, 2, 3:
        opdiff(*command, "--shard", f"{shard}/3", "-o", f"shards/{shard}")
    merged = opdiff.json("report", "shards", "-o", "merged.md")
    assert words(merged["findings"]) == words(whole["findings"])


@pytest.mark.parametrize("seed", [0, 1])
def test_a_lost_feature_fails_with_any_seed_until_it_is_accepted(opdiff, seed):
    run, difference = gate(opdiff, "", NO_BIDIRECTIONAL, "--seed", seed)
    (finding,) = run["findings"]
    assert (run["status"], finding["outcome"]) == (1, "refused")
    assert "direction is bidirectional" in finding["cause"]
    assert run["targets"][0]["lost"]["examples"][0]["id"] == finding["id"]
    assert difference["status"] == int(seed == 0)
    if seed == 0:
        opdiff("report", "opdiff-out", "-o", "known.toml")
        target = opdiff.backend(ATTRIBUTES + NO_BIDIRECTIONAL)
        assert opdiff("test", "-t", target, *CAMPAIGN, "--baseline", "known.toml").returncode == 0


def test_another_reading_fails_in_both_directions(opdiff):
    zero_alpha = """
import onnx
for node in model.graph.node:
    names = [name for a in node.attribute if a.name == 'activations' for name in a.strings]
    others = set(names) - {b'Affine', b'Sigmoid', b'Tanh', b'Relu'}
    if b'Affine' in names and not others and 'activation_alpha' not in given:
        node.attribute.append(onnx.helper.make_attribute('activation_alpha', [0.0] * 6))
"""
    for before, after in (zero_alpha, ""), ("", zero_alpha):
        (opdiff.folder / "known.toml").unlink(missing_ok=True)
        run, difference = gate(opdiff, before, after)
        assert (run["status"], difference["status"]) == (1, 1)
        assert "Affine" in difference["targets"][0]["broken"][0]["cause"]


def test_a_new_fault_does_not_hide_in_the_cases_of_an_old_one(opdiff):
    run, difference = gate(opdiff, OLD_FAULT, OLD_FAULT)
    assert (run["status"], difference["status"]) == (0, 0)
    assert [each["named"] for each in run["findings"]] == [""]
    new_fault = CHANGE_WEIGHTS.format("'clip' in given and given['hidden_size'].i > 2", 3)
    target = opdiff.backend(ATTRIBUTES + OLD_FAULT + new_fault)
    done = opdiff("test", "-t", target, *CAMPAIGN, "--baseline", "known.toml")
    assert (done.returncode, "a known fault gives other values" in done.stdout) == (1, True)
    assert opdiff("diff", "old", "opdiff-out").returncode == 1


def test_a_new_fault_does_not_hide_behind_a_named_one(opdiff):
    opdiff.mutant("lstm_clip_ignored")
    run, difference = gate(opdiff, "", OLD_FAULT)
    assert (run["status"], difference["status"]) == (1, 1)
    assert not any(each["known"] for each in run["findings"])
