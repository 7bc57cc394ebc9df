#!/usr/bin/env bash
# Checks the format of all C++ and Python, and runs clang-tidy, ruff and mypy.
source "$(dirname "$0")/setup.sh"

install_packages git clang-format clang-tidy
install_python_tools
cd "$root"

sources() { git ls-files -z --cached --others --exclude-standard -- "$@"; }
sources '*.cc' '*.h' | xargs -0 clang-format --dry-run --Werror
"$venv/bin/ruff" check
"$venv/bin/ruff" format --check
sources '*.py' ':!*_test.py' ':!*conftest.py' ':!harness/compatibility/release_0_1' | xargs -0 "$venv/bin/mypy"
# clang-tidy cannot read g++'s precompiled headers, so it gets the commands without them.
commands=$build/lint
configure "$commands" -DCMAKE_DISABLE_PRECOMPILE_HEADERS=ON -DOPDIFF_UNIT_BYTES=10000000
compile "$commands" opdiff_schemas
# Each unit holds a top-level folder, which spares checking the same headers many times.
{
  "$venv/bin/python" -c 'import json, sys; print(*(unit["file"] for unit in json.load(sys.stdin)), sep="\0", end="\0")' <"$commands/compile_commands.json"
  sources '*_fuzzer.cc'
} | xargs -0 -n 1 -P "$(nproc)" clang-tidy -p "$commands" --config-file .clang-tidy --quiet \
  --extra-arg=-I"$root/library/include" --extra-arg=-I"$root" 2>&1 | sed '/^[0-9]* warnings\? generated\.$/d'
