#!/usr/bin/env bash
# Recomputes the digests of the golden cases and of the examples of all operators, under other
# compilers, flags and machines.
#   ci/digests.sh [BUILD...]    those named, or all
source "$(dirname "$0")/setup.sh"

no_fma="-mno-fma -mno-fma4 -mno-avx512f"
declare -A commands=(
  [gcc-O0]="g++ -O0"
  [gcc-native]="g++ -O3 -march=native"
  [gcc-native-no-fma]="g++ -O3 -march=native $no_fma"
  [clang-O0]="clang++ -O0"
  [clang-native]="clang++ -O3 -march=native"
  [clang-native-no-fma]="clang++ -O3 -march=native $no_fma"
  [aarch64]="aarch64-linux-gnu-g++ -O3 -Wno-psabi"
)
(($#)) || set -- "${!commands[@]}"
install_build_packages
install_packages clang

# check NAME COMMAND...
check() {
  "${@:2}" <"$root/golden/catalogue/cases.txt" |
    diff --strip-trailing-cr "$root/golden/catalogue/digests.txt" -
  "${@:2}" examples | diff --strip-trailing-cr "$root/golden/portable/example_digests.txt" -
  echo "$1: the same digests"
}

for name in "$@"; do
  [[ -v commands[$name] ]] || { echo "No build '$name'; there are: ${!commands[*]}" >&2; exit 2; }
  read -r compiler flags <<<"${commands[$name]}"
  emulator=()
  if [[ $name == aarch64 ]]; then
    as_root dpkg --add-architecture arm64
    install_packages g++-aarch64-linux-gnu qemu-user libmpfr-dev:arm64 libgmp-dev:arm64
    emulator=(qemu-aarch64)
  fi
  folder=$build/digests/$name
  cmake -S "$root/golden/portable" -B "$folder" -G Ninja --log-level=WARNING \
    -DCMAKE_CXX_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER="$compiler" \
    -DCMAKE_CXX_FLAGS="$flags -w -DNDEBUG" -DOPDIFF_UNIT_BYTES=500000 >/dev/null
  compile "$folder" digests
  # It takes one core, so the next build need not wait for it.
  in_background check "$name" "${emulator[@]}" "$folder/digests"
done
wait_for_all
