"""The README's Python example, and the pytest file to copy.

packaging/packages_test.py runs these too, on an installed package.
"""

import re
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_readme_prints_what_its_comments_say(python):
    (source,) = re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)
    printed = python("-c", source).communicate()[0].splitlines()
    # On a new machine, a note on installing the backend comes between them.
    printed = [line for line in printed if not line.startswith("Installing ")]
    assert printed == re.findall(r"  # (.*)", source) != []


def test_the_pytest_file_passes(run_pytest):
    shutil.copy(ROOT / "ci/examples/backend_test.py", ".")
    output = run_pytest("-v", "-v")
    assert re.search(r"golden\[onnx-transpose-001\] PASSED", output), output
    assert "campaign[transpose] PASSED" in output and "FAILED" not in output, output
