#!/usr/bin/env bash
# The second tier of tests, which installs vendors' libraries, under their own licences, and
# servers. Arguments go to pytest.
source "$(dirname "$0")/setup.sh"

configure "$build"
compile "$build" all
install_python_tools
cd "$root"
"$venv/bin/python" -m pytest -n "$(nproc)" --dist worksteal -m vendor "$@"
