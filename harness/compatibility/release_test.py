"""What release 0.1 wrote and offered keeps working. It wrote every file in release_0_1."""

import json
import re
import shutil
import sqlite3
import tomllib
from pathlib import Path

import pytest

RELEASE = Path(__file__).parent / "release_0_1"
CAMPAIGN = ["test", "-t", "onnxruntime", "--op", "gru,slice", "--seed", 1]


@pytest.fixture(autouse=True)
def stored_files(opdiff):
    shutil.copytree(RELEASE, opdiff.folder, dirs_exist_ok=True)


def summary(findings):
    return sorted((f["id"], f["outcome"], f["op"], f["case"], f["sightings"]) for f in findings)


def stored_findings():
    return json.loads((RELEASE / "campaign" / "results.json").read_text())["findings"]


def test_every_flag_is_still_taken(opdiff):
    script = opdiff("completion", "bash").stdout
    offered = dict(re.findall(r"'([a-z ]*)'\) choices='[^']*' options='([^']*)'", script))
    for line in (RELEASE / "flags.txt").read_text().splitlines():
        command, flags = line.split(": ")
        assert set(flags.split()) <= set(offered[command].split()), command


@pytest.mark.parametrize("source", ["campaign/results.db", "campaign/results.json", "campaign"])
def test_results_open_whole(opdiff, source):
    report = opdiff.json("report", source, "-o", "report.html")
    assert summary(report["findings"]) == summary(stored_findings())
    (target,) = report["targets"]
    assert (target["cases"], target["generators"]) == (60, [1])


def test_a_campaign_goes_on_with_its_named_causes_and_ids(opdiff):
    run = opdiff.json(*CAMPAIGN, "--cases", 61, "-o", "campaign", "--resume")
    assert run["cases"] == 61
    now = {finding["id"]: finding["cause_id"] for finding in run["findings"]}
    assert {finding["id"] for finding in stored_findings()} <= set(now)
    assert now["08cf8f38"] == "activation_defaults_zero.ThresholdedRelu"


def test_a_baseline_still_excuses_its_findings(opdiff):
    run = opdiff.json(*CAMPAIGN, "--cases", 60, "--baseline", "baseline.toml")
    known = tomllib.loads((RELEASE / "baseline.toml").read_text())["known"]
    assert (run["status"], run["targets"][0]["gone"]) == (0, {})
    assert {entry["id"] for entry in known} == {finding["id"] for finding in run["findings"]}
    difference = opdiff.json("diff", "campaign", "opdiff-out")["targets"][0]
    assert (difference["broken"], difference["fixed"]) == ([], [])


def test_a_findings_folder_is_run_again(opdiff):
    (finding,) = opdiff.json("run", "finding", "-t", opdiff.onnxruntime)["findings"]
    assert finding["id"] == json.loads((RELEASE / "finding" / "finding.json").read_text())["id"]


def test_a_history_opens_and_grows(opdiff):
    history = ["--db", "history.db"]
    opdiff.json("bench", "import", "benchmark.json", "--label", "third", *history)
    (series,) = opdiff.json("bench", "history", *history)["series"]
    assert [point["label"] for point in series["points"]] == ["old", "new", "third"]
    assert all(point["median"] > 0 for point in series["points"])
    assert opdiff.json("bench", "compare", "old", "new", *history)["results"][0]["ratios"]


def test_a_history_takes_a_control_and_compares_as_before(opdiff):
    history = ["--db", "history.db"]

    def old_against_new():
        (result,) = opdiff.json("bench", "compare", "old", "new", *history)["results"]
        return result["case"], result["ratios"]

    case, ratios = old_against_new()
    assert (opdiff.folder / "history.db").read_bytes() == (RELEASE / "history.db").read_bytes()
    median = [ratios["median"][key] for key in ("ratio", "low", "high")]
    assert median == pytest.approx([1.30466205, 0.50349868, 3.38063061])  # as before controls

    targets = ["-t", opdiff.onnxruntime, "--control", opdiff.onnxruntime]
    opdiff.json("bench", "run", *targets, case, "--label", "third", "--processes", 2, *history)
    assert old_against_new() == (case, ratios)
    for old, is_relative in ("new", False), ("third", True):
        done = opdiff.json("bench", "compare", old, "third", "--across-machines", *history)
        assert done["results"][0]["ratios"]["median"]["relative_to_control"] == is_relative
    with sqlite3.connect(opdiff.folder / "history.db") as grown:
        assert grown.execute("PRAGMA user_version").fetchone() == (1,)


def test_a_catalogue_keeps_its_digests(opdiff):
    done = opdiff.json("golden", "verify", "--dir", "catalogue")
    assert (done["status"], done["entries"]) == (0, 3)


def test_runs_of_another_generator_are_told_apart(opdiff):
    shutil.copytree(opdiff.folder / "campaign", opdiff.folder / "other")
    with sqlite3.connect(opdiff.folder / "other" / "results.db") as store:
        store.execute("UPDATE campaign SET settings = json_set(settings, '$.generator', 0)")
    assert "generator version 0" in opdiff.error(*CAMPAIGN, "-o", "other", "--resume")
    note = "different generator versions (0, 1)"
    assert note in opdiff("diff", "other", "campaign").stdout
    assert note in opdiff("report", "other", "campaign", "-o", "both.md").stderr
    assert "generator" not in opdiff("diff", "campaign", "campaign").stdout
