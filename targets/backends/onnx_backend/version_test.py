import re
import sqlite3


def version_of(opdiff, target):
    return opdiff.json("run", "transpose shape=1", "-t", target)["targets"][0]["backend_version"]


def test_a_module_s_version_is_its_own_or_its_distribution_s_or_a_digest(opdiff):
    target = opdiff.backend("pass")
    digest = version_of(opdiff, target)
    assert re.fullmatch("source-[0-9a-f]{12}", digest)
    assert version_of(opdiff, opdiff.backend("changed = True")) != digest
    (installed := opdiff.folder / "my_backend-1.2.dist-info").mkdir()
    (installed / "METADATA").write_text("Name: my-backend\nVersion: 1.2\n")
    (installed / "RECORD").write_text("other/custom.py,,\n")
    assert version_of(opdiff, target).startswith("source-")
    (installed / "RECORD").write_text("custom.py,,\n")
    assert version_of(opdiff, target) == "1.2"
    with (opdiff.folder / "custom.py").open("a") as source:
        source.write("__version__ = '3.4'\n")
    assert version_of(opdiff, target) == "3.4"


def test_a_changed_module_resumes_only_a_campaign_that_stored_no_version(opdiff):
    command = ["test", "--op", "transpose", "-j", 1, "--resume", "-t", opdiff.backend("pass")]
    version = opdiff.json(*command, "--cases", 2)["targets"][0]["backend_version"]
    opdiff.backend("changed = True")
    assert version in opdiff.error(*command, "--cases", 4)
    with sqlite3.connect(opdiff.folder / "opdiff-out" / "results.db") as store:
        store.execute(
            "UPDATE campaign SET settings = replace(settings, ?, ?)", [version, "(no version)"]
        )
    assert opdiff.json(*command, "--cases", 4)["counts"] == {"pass": 4}
