#!/usr/bin/env bash
# Builds the wheel and the Debian package into dist/.
# With --test, it then installs the last commit in every way, and uses each: as the command, and
# where pip installed it, from Python and pytest too.
source "$(dirname "$0")/setup.sh"

install_packages dpkg-dev file
# Unlike the other scripts' builds, this one optimises all the code.
optimised=$build/package
configure "$optimised" -DOPDIFF_QUICK_BUILD=OFF -DOPDIFF_TESTS=OFF
compile "$optimised" all
cpack --config "$optimised/CPackConfig.cmake" -B "$build/deb" >&2
rm -rf "$root/dist" "$build/wheel"
mkdir "$root/dist"
cp "$build"/deb/*.deb "$root/dist"

tools=$build/wheel-tools
python3 -m venv "$tools"
"$tools/bin/pip" install --quiet --disable-pip-version-check auditwheel patchelf
CMAKE_BUILD_PARALLEL_LEVEL=$(nproc) CMAKE_CXX_COMPILER_LAUNCHER=ccache \
  "$tools/bin/pip" wheel --quiet --disable-pip-version-check --no-deps -w "$build/wheel" "$root"
# Copies in the libraries that a machine with only Python lacks.
PATH=$tools/bin:$PATH auditwheel repair -w "$root/dist" "$build"/wheel/*.whl
ls "$root"/dist/*

if [[ ${1:-} == --test ]]; then
  install_packages git
  install_python_tools
  cd "$root"
  "$venv/bin/python" -m pytest packaging
fi
