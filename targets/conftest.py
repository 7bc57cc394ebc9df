"""Fixtures for boards and toolchains."""

import getpass
import os
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

STAND_INS = Path(__file__).parent / "recipe" / "stand_ins.py"
PROGRAMS = (
    "adb benchmark_model qairt-converter qairt-quantizer qnn-net-run snpe-dlc-quantize "
    "snpe-net-run snpe-onnx-to-dlc stedgeai.exe"
).split()


@pytest.fixture
def toolchains(opdiff):
    """opdiff, with stand-ins for the vendors' programs on its PATH."""
    litert = opdiff.json("targets", "install", "litert")["python"]
    (folder := opdiff.folder / "bin").mkdir()
    for name in PROGRAMS:
        python = litert if name == "benchmark_model" else sys.executable
        command = shlex.join([python, str(STAND_INS), name])
        (folder / name).write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (folder / name).chmod(0o755)
    opdiff.environment["PATH"] = f"{folder}:{os.environ['PATH']}"
    return opdiff


@pytest.fixture
def vulkan(opdiff):
    """opdiff, with the software driver that ci/vendors.sh installs as its only Vulkan device."""
    folder = Path(opdiff.program).with_name("lavapipe")
    drivers = list(folder.glob("share/vulkan/icd.d/lvp_icd*.json"))
    if not drivers:
        pytest.skip("lavapipe is absent; ci/vendors.sh installs it with micromamba")
    opdiff.environment.update(VK_DRIVER_FILES=str(drivers[0]), LD_LIBRARY_PATH=str(folder / "lib"))
    return opdiff


class Board:
    def __init__(self, folder):
        for name in "host", "user":
            subprocess.run(
                ["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / name], check=True
            )
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        self.scratch = folder / "board's scratch"
        self.scratch.mkdir()
        os.makedirs("/run/sshd", exist_ok=True)
        options = [f"ListenAddress=127.0.0.1:{port}", f"HostKey={folder}/host", "PidFile=none"]
        options += [f"AuthorizedKeysFile={folder}/user.pub", "StrictModes=no"]
        options += ["PasswordAuthentication=no", "KbdInteractiveAuthentication=no"]
        command = ["/usr/sbin/sshd", "-De", "-f", os.devnull, *(f"-o{each}" for each in options)]
        self.server = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
        assert "listening" in self.server.stderr.readline()
        (folder / "known").write_text(f"[127.0.0.1]:{port} " + (folder / "host.pub").read_text())
        client = ["-F", os.devnull, "-p", port, "-i", str(folder / "user")]
        self.settings = {
            "ssh": f"{getpass.getuser()}@127.0.0.1",
            "ssh_options": [*client, f"-oUserKnownHostsFile={folder}/known"],
            "scratch": str(self.scratch),
        }

    def cut_connections(self):
        pid = self.server.pid
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            os.kill(int(child), signal.SIGKILL)

    def is_clean(self):
        """No file is left, and no process that was started there."""
        folders = subprocess.run("readlink /proc/*/cwd", shell=True, capture_output=True).stdout
        return not any(self.scratch.iterdir()) and bytes(self.scratch) not in folders

    def stop(self):
        self.server.kill()
        self.server.wait()


@pytest.fixture
def board(tmp_path):
    """A real sshd on loopback."""
    board = Board(tmp_path)
    yield board
    board.stop()
