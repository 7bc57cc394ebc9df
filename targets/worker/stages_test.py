"""A case goes to the worker as one message, and each of its stages is still judged alone."""

import pytest

TWO_CALLS = "transpose shape=2,3 calls=2"


def acting(opdiff, load="pass", run="pass", unload="pass"):
    return opdiff.backend(f"""
        import numpy as np
        {load}
        class Session:
            calls = 0
            def run(self, inputs):
                self.calls += 1
                outputs = mutant_backend.prepare(model).run(inputs)
                {run}
                return outputs
            def __del__(self):
                {unload}
        return Session()
    """)


@pytest.mark.parametrize("stage", ["load", "run", "unload"])
@pytest.mark.parametrize(
    ("action", "outcome"), [("os.abort()", "crash"), ("time.sleep(99)", "timeout")]
)
def test_a_crash_or_a_hang_is_blamed_on_its_stage(opdiff, stage, action, outcome):
    target = acting(opdiff, **{stage: f"'Slice' in nodes and {action}"})
    cases = ["slice shape=1 starts=0 ends=1", TWO_CALLS]
    run = opdiff.json("run", *cases, "-t", target, "-j", 1, "--timeout", "0.5s")
    assert [result["outcome"] for result in run["results"]] == [outcome, "pass"]
    assert run["findings"][0]["stage"] == stage


def test_each_stage_has_the_whole_timeout(opdiff):
    target = acting(opdiff, *["time.sleep(0.4)"] * 3)
    assert opdiff.json("run", TWO_CALLS, "-t", target, "--timeout", "1.2s")["counts"] == {"pass": 1}


@pytest.mark.parametrize(("call", "action"), [(1, "return None"), (2, "raise ValueError")])
def test_a_case_that_stops_early_leaves_no_reply_for_the_next(opdiff, call, action):
    target = acting(opdiff, run=f"if 'Slice' in nodes and self.calls == {call}: {action}")
    cases = ["slice shape=2 starts=0 ends=1 calls=2", "transpose shape=500,500 calls=2"]
    run = opdiff.json("run", *cases, "-t", target, "-j", 1)
    first = "inconclusive" if call == 1 else "refused"
    assert [result["outcome"] for result in run["results"]] == [first, "pass"]


def test_memory_that_is_never_written_holds_a_pattern(opdiff):
    # As large as a backend's arena. The second call gets the block that the first has zeroed.
    check = "arena = np.empty(1 << 20, np.uint8); assert (arena == 0x5A).all(); arena[:] = 0"
    assert opdiff.json("run", TWO_CALLS, "-t", acting(opdiff, run=check))["counts"] == {"pass": 1}


def test_the_cases_of_a_batch_keep_their_own_results_and_output(opdiff):
    load = """
        if 'GRU' in nodes: os.abort()
        print('about', *sorted(set(nodes)), flush=True)
        if 'RNN' in nodes: raise ValueError('no')
    """
    command = ["test", "--op", "gru,rnn,lstm", "--cases", 150, "-j", 1]
    run = opdiff.json(*command, "-t", opdiff.backend(load))
    by_outcome = {finding["outcome"]: finding for finding in run["findings"]}
    assert {name: each["ops"] for name, each in by_outcome.items()} == {
        "crash": ["gru"],
        "refused": ["rnn"],
    }
    assert "LSTM" not in by_outcome["refused"]["evidence"]
    assert (sum(run["counts"].values()), len(run["findings"])) == (150, 2)
    assert min(run["counts"][outcome] for outcome in ("pass", "crash", "refused")) > 20
