"""Bisects a backend whose releases are small wheels in the one folder that pip sees."""

import json
import shlex
import shutil
import sys
import sysconfig
import zipfile

import onnx
import onnx.parser
import pytest

TARGET = "onnx-backend:module=planted,package=planted"
LINE = "gru t=3 hidden=4 clip=0.25"
BACKEND = """
import time, mutant_backend
def prepare(model):
    slow = False
    for node in model.graph.node:
        {}
    session = mutant_backend.prepare(model)
    run = session.run
    if slow:
        session.run = lambda inputs: time.sleep(0.01) or run(inputs)
    return session
"""
RELEASES = {
    "2.0.0": "pass",
    "2.1": "pass",
    "2.2": None,  # it needs a package that does not exist
    "2.3": "raise ValueError('this release reads no model')",
    "2.4": "[setattr(a, 'f', a.f * 2) for a in node.attribute if a.name == 'clip']",
    "2.9": "pass",
    "2.10": "slow = slow or node.op_type == 'GRU'",
    "2.11": "slow = slow or node.op_type == 'GRU'",
}
# It makes environments that borrow pip, NumPy and onnx from the tests' own, which takes no time.
PYTHON = """#!/bin/sh
[ "$3" = venv ] || exec {python} "$@"
{python} "$@" --without-pip && echo {packages} >"$(echo "$5"/lib/*/site-packages)/borrowed.pth"
"""
MODEL = """
<ir_version: 9, opset_import: ["" : 17]>
g (float[3, 1, 2] x) => (float[1, 1, 1] y)
<float[1, 3, 2] w = {1, -1, 0.5, 1, -1, 1}, float[1, 3, 1] r = {0.5, -0.5, 1}> {
    a = Tanh(x)
    all, last = GRU<hidden_size = 1, clip = 0.25>(a, w, r)
    y = Neg(last)
}"""


def write_wheel(folder, name, version, source="", needs=""):
    about = f"{name}-{version}.dist-info"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
        if source:
            wheel.writestr(f"{name}.py", source)
        metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n{needs}"
        wheel.writestr(f"{about}/METADATA", metadata)
        wheel.writestr(f"{about}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        wheel.writestr(f"{about}/RECORD", "")


@pytest.fixture(scope="module")
def settings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("releases")
    for version, statement in RELEASES.items():
        needs = "" if statement else "Requires-Dist: absent\n"
        write_wheel(folder, "planted", version, BACKEND.format(statement), needs)
    write_wheel(folder, "ml_dtypes", "0.7.0")
    packages = shlex.quote(sysconfig.get_path("purelib"))
    python = folder / "python"
    python.write_text(PYTHON.format(python=shlex.quote(sys.executable), packages=packages))
    python.chmod(0o755)
    return {
        "PIP_NO_INDEX": "1",
        "PIP_FIND_LINKS": str(folder),
        "OPDIFF_PYTHON": str(python),
        "XDG_CACHE_HOME": str(folder / "cache"),
    }


@pytest.fixture(autouse=True)
def local_releases(opdiff, settings):
    opdiff.environment.update(settings)
    onnx.save(onnx.parser.parse_model(MODEL), opdiff.folder / "model.onnx")


def bisect(opdiff, case, good, bad, *more):
    return opdiff.json("bisect", case, "-t", TARGET, "--good", good, "--bad", bad, *more)


def at(version):
    return TARGET.replace(":", f"@{version}:")


@pytest.mark.long
def test_releases_that_do_not_install_or_refuse_leave_a_range(opdiff):
    done = bisect(opdiff, LINE, "2", "2.4")
    assert (done["last_good"], done["first_bad"], done["change"]) == ("2.1", "2.4", "broke")
    assert done["skipped_between"] == ["2.2", "2.3"] and "2.2 and 2.3" in done["summary"]
    outcomes = [release["outcome"] for release in done["releases"]]
    assert outcomes == ["pass", "pass", "not_installed", "refused", "mismatch"]


def test_a_fix_is_found_and_stays_in_the_bug_report(opdiff):
    (finding,) = opdiff.json("run", LINE, "-t", at("2.4"))["findings"]
    for _ in range(2):
        done = bisect(opdiff, finding["path"], "2.10", "2.4")
    assert (done["last_good"], done["first_bad"], done["change"]) == ("2.9", "2.4", "mended")
    report = opdiff.folder / finding["path"] / "report.md"
    text = report.read_text()
    assert text.count("was mended in") == 1 and " 2.9. The release before it, 2.4," in text
    opdiff("run", LINE, "-t", at("2.4"))
    assert report.read_text() == text

    other = shutil.copytree(report.parent, opdiff.folder / "other")
    stored = json.loads((other / "finding.json").read_text())
    (other / "finding.json").write_text(json.dumps({**stored, "target": "openvino"}))
    (other / "report.md").write_text("# Of another backend\n")
    bisect(opdiff, other, "2.9", "2.4")
    assert (other / "report.md").read_text() == "# Of another backend\n"


def test_a_models_refusal_is_told_from_its_wrong_values(opdiff):
    done = bisect(opdiff, "model.onnx", "2.9", "2.3")
    assert (done["last_good"], done["first_bad"]) == ("2.4", "2.3")
    assert [release["outcome"] for release in done["releases"]] == ["refused", "mismatch", "pass"]
    assert bisect(opdiff, "model.onnx", "2.9", "2.3", "--any-failure")["first_bad"] == "2.4"


def test_wrong_ends_and_targets_are_errors(opdiff):
    def error(good, bad, target=TARGET):
        return opdiff.error("bisect", LINE, "-t", target, "--good", good, "--bad", bad)

    assert "Swap the two" in error("2.4", "2.9")
    assert "cannot show whether" in error("2.3", "2.4")
    assert "no release 2.5 of planted" in error("2.5", "2.4")
    assert "without a version" in error("2.9", "2.4", at("2.4"))
    assert "does not install" in error("2.9", "2.4", opdiff.onnxruntime)


@pytest.mark.long
def test_a_slowdown_is_found_with_its_layer(opdiff):
    done = bisect(opdiff, "model.onnx", "2.1", "2.11", "--metric", "median")
    assert (done["status"], done["last_good"], done["first_bad"]) == (0, "2.9", "2.10")
    assert "GRU" in done["step"]["layers"][0]["layer"]


def test_environments_are_listed_and_pruned_unless_pinned_or_in_use(opdiff):
    cache = opdiff.folder / "cache" / "opdiff"
    opdiff.environment["XDG_CACHE_HOME"] = str(cache.parent)
    (pinned,) = [t for t in opdiff.json("targets")["targets"] if t["name"] == "onnxruntime"]
    pinned = f"onnxruntime-{pinned['version']}"
    for name in pinned, "onnxruntime-1.9", "notes":
        (cache / name).mkdir(parents=True)
        (cache / name / ("mine.txt" if name == "notes" else "opdiff-installed.txt")).write_text(
            "12"
        )
    (cache / "onnxruntime-1.9" / "link").symlink_to(cache / "notes")
    listed = opdiff.json("targets", "environments")["environments"]
    assert [(each["name"], each["bytes"], each["pinned"]) for each in listed] == [
        ("onnxruntime-1.9", 2, False),
        (pinned, 2, True),
    ]

    def prune(*arguments):
        done = opdiff.json("targets", "prune", *arguments)
        return [[each["name"] for each in done[key]] for key in ("removed", "in_use")]

    with opdiff.start("test", "-t", at("2.9"), "--time", "100s", "-j", 1) as campaign:
        try:
            started = opdiff.folder / "opdiff-out"
            opdiff.wait_until(lambda: started.exists() or campaign.poll() is not None)
            assert prune("--dry-run") == prune() == [["onnxruntime-1.9"], ["planted-2.9"]]
        finally:
            campaign.kill()
    assert "no environment '../notes'" in opdiff.error("targets", "prune", "../notes")
    assert prune("planted-*") == [["planted-2.9"], []]
    assert prune("--all") == [[pinned], []]
    assert [path.name for path in cache.iterdir() if path.is_dir()] == ["notes"]
    assert (cache / "notes" / "mine.txt").exists()
