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
  -DOPDIFF_TESTS=OFF -DOPDIFF_FUZZERS=ON
compile "$fuzzers" fuzzers
"$build/fuzz/write_corpora" "$fuzzers/corpus"

if (($#)); then length=(-max_total_time="$1"); else length=(-seed=1 -runs=1500); fi
names=("${@:2}")
((${#names[@]})) || names=(case_line fast_path message model)
for name in "${names[@]}"; do
  log=$fuzzers/$name.log
  "$fuzzers/fuzz/${name}_fuzzer" "${length[@]}" -timeout=60 -max_len=4000 \
    -artifact_prefix="$fuzzers/$name-" "$fuzzers/corpus/$name" >"$log" 2>&1 || { tail -n 60 "$log"; exit 1; }
  echo "$name: $(tail -n 1 "$log")"
done
