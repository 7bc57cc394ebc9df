#!/usr/bin/env bash
# Runs libFuzzer under ASan and UBSan.
#   ci/fuzz.sh                     a short pass with a fixed seed
#   ci/fuzz.sh SECONDS [NAME...]   each fuzzer for that long, on a corpus that grows in build/fuzzers
source "$(dirname "$0")/setup.sh"

flags="-O1 -gline-tables-only"
if (($#)); then
  fuzzers=$build/fuzzers
  length=(-max_total_time="$1")
else
  fuzzers=$build/fuzzers-short
  length=(-seed=1 -runs=1500)
  flags+=" -fsanitize-ignorelist=$root/ci/fuzz_ignorelist.txt"
  # Tracing comparisons slows every run, and guides only a long search.
  flags+=" -fno-sanitize-coverage=trace-cmp"
fi
install_packages "${fuzz_packages[@]}"
configure "$fuzzers" -DCMAKE_CXX_COMPILER=clang++ -DCMAKE_CXX_FLAGS_RELEASE="$flags" \
  -DOPDIFF_TESTS=OFF -DOPDIFF_QUICK_BUILD=OFF -DOPDIFF_FUZZERS=ON -DOPDIFF_UNIT_BYTES=500000
compile "$fuzzers" fuzzers
configure "$build"
compile "$build" write_corpora
"$build/fuzz/write_corpora" "$fuzzers/corpus"

names=("${@:2}")
((${#names[@]})) || names=(case_line fast_path message model)
fuzz() {
  local log=$fuzzers/$1.log
  "$fuzzers/fuzz/$1_fuzzer" "${length[@]}" -timeout=60 -max_len=4000 \
    -artifact_prefix="$fuzzers/$1-" "$fuzzers/corpus/$1" >"$log" 2>&1 || { tail -n 60 "$log"; return 1; }
  echo "$1: $(tail -n 1 "$log")"
}
for name in "${names[@]}"; do
  # The short passes share the cores. A timed one gets its own.
  if (($#)); then fuzz "$name"; else in_background fuzz "$name"; fi
done
wait_for_all
