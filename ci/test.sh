#!/usr/bin/env bash
# Installs what is missing, builds everything, and runs the tests. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"

configure "$build"
compile "$build" all
install_python_tools
ctest --test-dir "$build" -j "$(nproc)" --output-on-failure
cd "$root"
"$venv/bin/python" -m pytest -n "$(nproc)" "$@"
