# shellcheck shell=bash
# Sourced by the other scripts. Everything here prints to stderr, and skips what is already done.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=$root/build
venv=$build/venv

# These let ccache store precompiled headers, and share its results between checkouts.
export CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_BASEDIR=$root
# On a miss, ccache then runs the compiler alone, and not the preprocessor before it.
export CCACHE_DEPEND=1

# Since release 22, clang-tidy skips the system's headers, which makes it several times faster.
clang_tidy=clang-tidy-22
lint_packages=(git clang-format "$clang_tidy" clang-22)
fuzz_packages=(clang libclang-rt-14-dev)

as_root() { if ((EUID == 0)); then "$@"; else sudo "$@"; fi; }

install_packages() {
  local missing=() package
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ! command -v apt-get >/dev/null; then
    echo "This script sets up Debian 12. Elsewhere, install the equivalents of these and use CMake: $*" >&2
    exit 2
  fi
  echo "Installing ${missing[*]}" >&2
  as_root apt-get update -qq >&2
  as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_build_packages() {
  install_packages g++ cmake ninja-build ccache pkg-config python3-venv ca-certificates \
    libeigen3-dev libmpfr-dev libgmp-dev libboost-dev libfmt-dev libcli11-dev nlohmann-json3-dev \
    libtomlplusplus-dev libonnx-dev libprotobuf-dev protobuf-compiler libflatbuffers-dev \
    flatbuffers-compiler flatbuffers-compiler-dev librapidcheck-dev libxxhash-dev libgtest-dev \
    libgmock-dev libdnnl-dev libsqlitecpp-dev libsqlite3-dev libbenchmark-dev libminizip-dev \
    zlib1g-dev
}

# This and `compile` lock the folder, since scripts that run side by side may share it.
# configure FOLDER [CMAKE OPTION...]
configure() {
  install_build_packages
  mkdir -p "$1"
  flock "$1" cmake -S "$root" -B "$1" -G Ninja --log-level=WARNING -DCMAKE_CXX_COMPILER_LAUNCHER=ccache \
    -DCMAKE_CXX_FLAGS_RELEASE=-O2 -DOPDIFF_TESTS=ON -DOPDIFF_QUICK_BUILD=ON \
    -DOPDIFF_UNIT_BYTES=250000 "${@:2}" >/dev/null
}

# compile FOLDER TARGET...
compile() {
  [[ -e $1/.ninja_deps ]] || echo "Building in $1, which takes a few minutes the first time" >&2
  # Ninja's default of two more jobs than cores can exhaust a small machine's memory.
  local options=(-j "$(nproc)")
  [[ -t 2 ]] || options+=(--quiet)
  flock "$1" ninja -C "$1" "${options[@]}" "${@:2}" >&2
}

# Runs a command in the background. The next wait_for_all fails if the command did.
started=()
in_background() { "$@" & started+=($!); }
wait_for_all() {
  local process status=0
  for process in "${started[@]}"; do wait "$process" || status=$?; done
  started=()
  return "$status"
}

install_python_tools() (
  # Of two scripts that run side by side, one installs and the other waits for it.
  mkdir -p "$build"
  exec 9>"$venv.lock"
  flock 9
  cmp -s "$root/ci/requirements.txt" "$venv/requirements.txt" && return 0
  echo "Installing the tests' Python packages into $venv" >&2
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check -r "$root/ci/requirements.txt" >&2
  cp "$root/ci/requirements.txt" "$venv/requirements.txt"
)
