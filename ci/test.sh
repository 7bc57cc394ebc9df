#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"

install_packages clang libclang-rt-14-dev # for the example's fuzzer
configure "$build"
install_python_tools &
compile "$build" all
wait $!
ctest --test-dir "$build" -j "$(nproc)" --output-on-failure
cd "$root"
"$venv/bin/python" -m pytest -n "$(nproc)" --dist worksteal "$@"
