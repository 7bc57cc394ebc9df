#!/usr/bin/env bash
# Checks the format of all C++ and Python, and runs clang-tidy, ruff and mypy.
source "$(dirname "$0")/setup.sh"

install_packages "${lint_packages[@]}"
install_python_tools
cd "$root"

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
sources '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror
"$venv/bin/ruff" check
"$venv/bin/ruff" format --check
sources '*.py' ':!*_test.py' ':!*conftest.py' ':!harness/compatibility/release_0_1' | xargs -0 "$venv/bin/mypy"

# clang-tidy reads only the precompiled headers of its own release of clang. Each unit holds a whole
# top-level folder, so that the other headers are parsed as seldom as possible.
commands=$build/lint
configure "$commands" -DCMAKE_CXX_COMPILER=clang++-22 -DCMAKE_CXX_COMPILER_LAUNCHER= \
  -DOPDIFF_QUICK_BUILD=OFF -DOPDIFF_UNIT_BYTES=100000000
compile "$commands" opdiff_schemas opdiff_headers opdiff_test_headers
{
  "$venv/bin/python" -c 'import json, sys; print(*(unit["file"] for unit in json.load(sys.stdin)), sep="\0", end="\0")' <"$commands/compile_commands.json"
  sources '*_fuzzer.cc'
} | xargs -0 -n 1 -P "$(nproc)" "$clang_tidy" -p "$commands" --config-file .clang-tidy --quiet \
  --extra-arg=-I"$root/library/include" --extra-arg=-I"$root" 2>&1 |
  sed '/^[0-9]* warnings\? generated\.$/d'
