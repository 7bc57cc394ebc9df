#!/usr/bin/env bash
# Runs libFuzzer under ASan and UBSan.
#   ci/fuzz.sh                     a short pass with a fixed seed
#   ci/fuzz.sh SECONDS [NAME...]   each fuzzer for that long, on a corpus that grows in build/fuzzers
source "$(dirname "$0")/setup.sh"

fuzzers=$build/fuzzers
install_packages clang libclang-rt-14-dev
configure "$build"
compile "$build" write_corpora
configure "$fuzzers" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS_RELEASE="-O1 -gline-tables-only" \
  -DOPDIFF_TESTS=OFF -DOPDIFF_FUZZERS=ON -DOPDIFF_UNIT_BYTES=10000000
compile "$fuzzers" fuzzers
"$build/fuzz/write_corpora" "$fuzzers/corpus"

if (($#)); then length=(-max_total_time="$1"); else length=(-seed=1 -runs=1500); fi
names=("${@:2}")
((${#names[@]})) || names=(case_line fast_path message model)
fuzz() {
  local log=$fuzzers/$1.log
  "$fuzzers/fuzz/$1_fuzzer" "${length[@]}" -timeout=60 -max_len=4000 \
    -artifact_prefix="$fuzzers/$1-" "$fuzzers/corpus/$1" >"$log" 2>&1 || { tail -n 60 "$log"; return 1; }
  echo "$1: $(tail -n 1 "$log")"
}
runs=()
for name in "${names[@]}"; do
  # The short passes share the cores. A timed one gets its own.
  if (($#)); then fuzz "$name"; else fuzz "$name" & runs+=($!); fi
done
for run in "${runs[@]}"; do wait "$run"; done
