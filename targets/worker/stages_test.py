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
