#!/usr/bin/env bash
# Checks the format of all C++ and Python, and runs clang-tidy, ruff and mypy.
source "$(dirname "$0")/setup.sh"

install_packages git clang-format clang-tidy
configure "$build"
compile "$build" opdiff # for the generated headers
install_python_tools
cd "$root"

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
sources '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror
"$venv/bin/ruff" check
"$venv/bin/ruff" format --check
sources '*.py' ':!*_test.py' ':!conftest.py' | xargs -0 "$venv/bin/mypy"
sources '*.cc' | xargs -0 -n 4 -P "$(nproc)" clang-tidy -p "$build" --quiet 2>&1 |
  sed '/^[0-9]* warnings\? generated\.$/d'
