import subprocess
from pathlib import Path


def test_the_examples_of_all_operators_keep_their_bits(opdiff):
    program = Path(opdiff.program).parent / "golden" / "golden_portable"
    now = subprocess.check_output([program, "examples"], text=True)
    recorded = Path(__file__).with_name("example_digests.txt").read_text()
    assert now.splitlines() == recorded.splitlines()
