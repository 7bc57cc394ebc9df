#!/usr/bin/env bash
# The second tier of tests. It installs large backends and vendors' libraries, under their own
# licences, and starts sshd, Slurm and Chromium on this machine. The servers need root. Arguments go
# to pytest.
source "$(dirname "$0")/setup.sh"

install_packages openssh-client openssh-server slurm-wlm munge chromium qemu-user g++-aarch64-linux-gnu "$clang_tidy"
configure "$build"
compile "$build" all
install_python_tools
"$venv/bin/pip" install --quiet --disable-pip-version-check playwright
# What NXP's older images ship. Without micromamba, its test skips.
board=$build/board-python
if command -v micromamba >/dev/null && [[ ! -e $board/ready ]]; then
  micromamba create -q -y -p "$board" -c conda-forge python=3.8 pip >&2
  "$board/bin/python" -m pip install --quiet tflite-runtime==2.7.0 && touch "$board/ready"
fi
# A Vulkan driver that runs on the CPU. Debian 12's is too old for WebGPU. Without it, those tests skip.
lavapipe=$build/lavapipe
if command -v micromamba >/dev/null && [[ ! -e $lavapipe/ready ]]; then
  micromamba create -q -y -p "$lavapipe" --override-channels -c conda-forge mesa-lavapipe libvulkan-loader >&2
  touch "$lavapipe/ready"
fi
cd "$root"
# This worker needs VeriSilicon's headers, so ci/lint.sh cannot read it.
simulator=$("$build/opdiff" targets install timvx --json |
  "$venv/bin/python" -c 'import json, pathlib, sys; print(*pathlib.Path(json.load(sys.stdin)["program"]).parents[1].glob("simulator-*"))')
"$clang_tidy" --quiet targets/backends/timvx/*.cc -- -std=c++17 -Itargets/native/include \
  -isystem "$simulator/vsi_sdk/build/install/include"
"$venv/bin/python" -m pytest -n "$(nproc)" --dist worksteal -m vendor "$@"
