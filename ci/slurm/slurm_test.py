import json
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.vendor
HERE = Path(__file__).parent
CAMPAIGN = ["--op", "lstm", "--cases", "3000"]
REQUEUE_A_RUNNING_SHARD = """
read -r array merge < <("$@")
until grep -qs mismatch out/shard-1.log; do sleep 0.1; done
scontrol requeue "${array}_1"
while [[ $(squeue -h -j "$merge") ]]; do sleep 1; done
"""


def test_an_array_survives_a_requeue_and_merges_as_one_run(opdiff):
    target = opdiff.mutant("lstm_input_forget_ignored")
    submit = [HERE / "submit.sh", "3", "out", "-t", target, *CAMPAIGN]
    subprocess.run(
        [HERE / "loopback.sh", "bash", "-ec", REQUEUE_A_RUNNING_SHARD, "-", *submit],
        cwd=opdiff.folder,
        env={**opdiff.environment, "OPDIFF": opdiff.program},
        check=True,
        timeout=900,
    )
    assert "REQUEUE" in (opdiff.folder / "out" / "shard-1.log").read_text()
    merged = json.loads((opdiff.folder / "out" / "report.json").read_text())
    (column,) = merged["targets"]
    assert (column["missing_shards"], column["unfinished_shards"]) == ([], [])
    assert column["cases"] == 3000
    assert [each["cause"] for each in merged["findings"]] == ["input_forget is ignored"]
