"""No command loses what the user has, or reports success for what it did not write."""

import signal
import tomllib

RULES = ["test", "-t", "rules:snpe", "--cases"]


def test_golden_entries_may_be_added_side_by_side(opdiff):
    adders = [
        opdiff.start("golden", "add", "--dir", "mine", f"gru t=30 hidden={n}") for n in range(9, 17)
    ]
    assert [(adder.communicate(), adder.returncode)[1] for adder in adders] == [0] * 8
    assert opdiff.json("golden", "verify", "--dir", "mine")["entries"] == 8


def test_a_new_start_keeps_every_earlier_campaign(opdiff):
    for cases in (5, 6, 7):
        opdiff(*RULES, cases)
    for name, cases in [("results.db.old", 5), ("results.db.old2", 6), ("results.db", 7)]:
        report = opdiff.json("report", f"opdiff-out/{name}", "-o", "report.md")
        assert report["targets"][0]["cases"] == cases


def test_a_result_that_cannot_be_printed_is_an_error(opdiff):
    with open("/dev/full", "w") as full:
        command = opdiff.start("run", "gru", "-t", "rules:snpe", "--json", stdout=full)
    assert "No space left" in command.communicate()[1]
    assert command.returncode == 2


def test_a_report_has_the_run_that_came_after_the_campaign(opdiff):
    opdiff(*RULES, 5)
    opdiff("run", "tfl.lstm", "-t", "rules:vx")
    report = opdiff.json("report", "opdiff-out", "-o", "report.md")
    assert [target["name"] for target in report["targets"]] == ["rules:snpe", "rules:vx"]


def test_a_linked_baseline_stays_a_link(opdiff):
    opdiff("run", "tfl.lstm", "-t", "rules:vx")
    shared, link = opdiff.folder / "shared.toml", opdiff.folder / "known.toml"
    shared.write_text("baseline = 1\n")
    shared.chmod(0o664)
    link.symlink_to("shared.toml")
    opdiff("report", "opdiff-out", "-o", "known.toml")
    assert link.is_symlink() and shared.stat().st_mode & 0o777 == 0o664
    assert len(tomllib.loads(shared.read_text())["known"]) == 1


def test_a_resumed_campaign_finishes_the_diagnosis_that_was_interrupted(opdiff):
    opdiff.mutant("lstm_input_forget_ignored")
    # The first round has 16 cases, so later loads are those of a diagnosis.
    target = opdiff.backend("""
        with open("loads", "a") as loads:
            loads.write(".")
        if os.path.exists("stall") and os.path.getsize("loads") > 24:
            open("stalled", "w").close()
            time.sleep(60)""")
    (opdiff.folder / "stall").touch()
    command = ["test", "-t", target, "--op", "lstm", "--cases", 16, "-j", 1]
    campaign = opdiff.start(*command)
    opdiff.wait_until((opdiff.folder / "stalled").exists)
    campaign.send_signal(signal.SIGINT)
    assert "before it was shrunk" in campaign.communicate()[0]
    (opdiff.folder / "stall").unlink()
    run = opdiff.json(*command, "--resume")
    assert [(f["cause"], f["shrunk"]) for f in run["findings"]] == [
        ("input_forget is ignored", True)
    ]
    assert (run["cases"], run["targets"][0]["undiagnosed"]) == (16, 0)


def test_a_case_that_hangs_does_not_outlast_the_campaign(opdiff):
    target = opdiff.backend("if os.path.exists('ran'): time.sleep(600)\nopen('ran', 'w').close()")
    run = opdiff.json("test", "-t", target, "--time", "1s", "--timeout", "1m", "-j", 1)
    assert run["counts"]["inconclusive"] >= 1 and "timeout" not in run["counts"]


def test_a_worker_that_is_stopped_along_with_opdiff_has_not_crashed(opdiff):
    # The worker gets its signal first. opdiff gets its own while it looks into that.
    target = opdiff.backend(f"""
        with open("loads", "a") as loads:
            loads.write(".")
        if os.path.getsize("loads") == 1:
            os.kill(os.getpid(), {int(signal.SIGTERM)})
        if os.path.getsize("loads") == 2:
            open("stalled", "w").close()
            time.sleep(60)""")
    command = ["test", "-t", target, "--cases", 1]
    campaign = opdiff.start(*command)
    opdiff.wait_until((opdiff.folder / "stalled").exists)
    campaign.terminate()
    campaign.communicate()
    run = opdiff.json(*command, "--resume")
    assert (run["findings"], run["counts"]) == ([], {"pass": 1})
