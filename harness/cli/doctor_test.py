import pytest

REFUSE = "raise ValueError('no')"


@pytest.mark.parametrize(
    ("statements", "ready", "words"),
    [
        ("pass", True, "It is ready"),
        (f"if 'RNN' in nodes: {REFUSE}", True, "only 5 of 6 cases work"),
        (f"if nodes[0] not in ('GRU', 'RNN'): {REFUSE}", False, "only 2 of 6 cases work"),
        ("if 'GRU' in nodes: os.abort()", False, "It fails on gru"),
        (
            "if 'Transpose' in nodes: model.graph.node[0].attribute[0].ints.reverse()",
            False,
            "transpose  wrong values",
        ),
        ("import nowhere", False, "inconclusive: opdiff's adaptor"),
    ],
)
def test_it_says_ready_only_of_a_backend_that_is(opdiff, statements, ready, words):
    target = opdiff.backend(statements)
    done = opdiff("targets", "doctor", target)
    assert words in done.stdout
    assert ("ready" in done.stdout.splitlines()[-1]) == (statements == "pass")
    assert done.returncode == (0 if ready else 1)
    assert opdiff.json("targets", "doctor", target)["ready"] == ready
