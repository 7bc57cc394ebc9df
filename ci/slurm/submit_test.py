"""The scripts, with a stand-in for sbatch that runs the first shard on the spot."""

import os
import subprocess
from pathlib import Path

import pytest

SBATCH = """#!/usr/bin/env bash
export SLURM_ARRAY_TASK_ID=1 SLURM_CPUS_ON_NODE=5
while [[ $1 == --* ]]; do echo "$1" >>asked; shift; done
[[ $1 != *shard.sbatch ]] || bash "$@" >given
echo 1
"""


def submit(folder, *options):
    (folder / "sbatch").write_text(SBATCH)
    (folder / "sbatch").chmod(0o755)
    return subprocess.run(
        [Path(__file__).with_name("submit.sh"), "2", "out", "-t", "litert", *options],
        cwd=folder,
        env={"PATH": f"{folder}:{os.environ['PATH']}", "OPDIFF": "echo"},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("jobs", ["-j 3", "-j3", "--jobs 3", "--jobs=3", ""])
def test_a_shard_has_a_worker_for_each_of_its_cores(tmp_path, jobs):
    assert submit(tmp_path, *jobs.split()).returncode == 0
    given = (tmp_path / "given").read_text()
    assert given.count("-j") == 1
    assert (jobs or "-j 5") in given
    assert (tmp_path / "asked").read_text().count("--cpus-per-task=3") == (1 if jobs else 0)


@pytest.mark.parametrize("options", ["-j none", "-j", "-o elsewhere", "--shard=1/2"])
def test_an_option_that_would_fail_every_shard_is_refused_at_once(tmp_path, options):
    done = submit(tmp_path, *options.split())
    assert done.returncode == 2
    assert options[:2] in done.stderr
    assert not (tmp_path / "asked").exists()
