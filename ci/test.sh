#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"

install_packages "${fuzz_packages[@]}" # for the example's fuzzer
configure "$build"
in_background install_python_tools
compile "$build" all
wait_for_all

# The tests install several backends and start hundreds of workers. With these settings, Python
# compiles only the modules that are imported, and each of them once.
export PIP_COMPILE=0
unset PYTHONDONTWRITEBYTECODE
cd "$root"
in_background ctest --test-dir "$build" --output-on-failure
status=0
"$venv/bin/python" -m pytest -n "$(nproc)" --dist worksteal "$@" || status=$?
wait_for_all
exit "$status"
