import resource
import signal
import sqlite3

import pytest

CAMPAIGN = ["--op", "lstm", "--cases", 600]


def stored(opdiff, query):
    with sqlite3.connect(opdiff.folder / "opdiff-out" / "results.db") as store:
        return store.execute(query).fetchall()


def assert_whole(opdiff, target):
    run = opdiff.json("test", "-t", target, *CAMPAIGN, "--resume")
    assert run["cases"] == 600
    assert stored(opdiff, "SELECT number FROM cases") == [(number,) for number in range(600)]
    (finding,) = run["findings"]
    assert finding["cause"] == "input_forget is ignored"
    assert opdiff.reproduce(finding).returncode == 1


def test_a_killed_campaign_loses_no_finding_and_counts_no_case_twice(opdiff):
    target = opdiff.mutant("lstm_input_forget_ignored")
    campaign = opdiff.start("test", "-t", target, "--op", "lstm", "--time", "5m")
    assert "input_forget" in campaign.stderr.readline()
    campaign.kill()
    campaign.communicate()
    assert len(stored(opdiff, "SELECT * FROM findings")) == 1
    report = opdiff("report", "opdiff-out", "-o", "report.md")
    assert (report.returncode, "unfinished" in report.stdout) == (1, True)
    assert "seed 0, but this one has 1" in opdiff.error(
        "test", "-t", target, *CAMPAIGN, "--resume", "--seed", 1
    )
    assert_whole(opdiff, target)
    assert_whole(opdiff, target)


def test_a_campaign_goes_on_once_the_disk_has_room_again(opdiff):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (45_000, 45_000))

    target = opdiff.mutant("lstm_input_forget_ignored")
    campaign = opdiff.start("test", "-t", target, *CAMPAIGN, preexec_fn=limit_files)
    assert "results.db" in campaign.communicate()[1]
    assert campaign.returncode == 2
    assert_whole(opdiff, target)


@pytest.mark.parametrize(
    ("change", "words"),
    [("PRAGMA user_version = 2", "version 2"), ("PRAGMA application_id = 1", "not a store")],
)
def test_another_programs_or_a_later_store_is_left_alone(opdiff, change, words):
    command = ["test", "-t", "rules:snpe", "--cases", 1]
    opdiff(*command)
    stored(opdiff, change)
    assert words in opdiff.error(*command, "--resume")
    assert words in opdiff.error("report", "opdiff-out", "-o", "report.md")
    assert "results.db.old" in opdiff(*command).stderr
